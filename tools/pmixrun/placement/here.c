/* Whether a host's name means this machine: "localhost", its host name with or without a domain,
 * the name that Slurm has for it, or one of its addresses. */
#include "placement/here.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/utsname.h>

bool host_is_address(const char *name)
{
    struct in6_addr address;

    return inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1;
}

/* "n1" is the same as "n1.cluster" and as "N1.", but "n1.east" is not "n1.west". */
static bool same_host(const char *one, const char *other)
{
    size_t one_length = strlen(one);
    size_t other_length = strlen(other);

    if (one_length > other_length)
        return same_host(other, one);
    if (one_length > 0 && one[one_length - 1] == '.')
        one_length--;
    return strncasecmp(one, other, one_length) == 0 &&
           (other[one_length] == '\0' || other[one_length] == '.');
}

static bool same_address(const struct sockaddr *one, const struct sockaddr *other)
{
    if (one->sa_family != other->sa_family)
        return false;
    if (one->sa_family == AF_INET6)
        return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)one)->sin6_addr,
                                  &((const struct sockaddr_in6 *)other)->sin6_addr);
    return ((const struct sockaddr_in *)one)->sin_addr.s_addr ==
           ((const struct sockaddr_in *)other)->sin_addr.s_addr;
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static bool is_own_address(const struct sockaddr *address)
{
    struct ifaddrs *interfaces;
    bool own = false;

    if (is_loopback(address))
        return true;
    if (getifaddrs(&interfaces) < 0)
        return false;
    for (const struct ifaddrs *one = interfaces; one && !own; one = one->ifa_next)
        own = one->ifa_addr && same_address(address, one->ifa_addr);
    freeifaddrs(interfaces);
    return own;
}

static bool resolves_to_here(const char *name)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *addresses;
    bool here = false;

    if (getaddrinfo(name, NULL, &hints, &addresses) != 0)
        return false;
    for (const struct addrinfo *one = addresses; one && !here; one = one->ai_next)
        here = is_own_address(one->ai_addr);
    freeaddrinfo(addresses);
    return here;
}

bool host_is_named_here(const char *name)
{
    const char *slurms_name = getenv("SLURMD_NODENAME");
    struct utsname system;

    if (host_is_address(name))
        return resolves_to_here(name);
    if (same_host(name, "localhost"))
        return true;
    if (slurms_name && same_host(name, slurms_name))
        return true;
    return uname(&system) == 0 && same_host(name, system.nodename);
}

bool host_is_here(const char *name)
{
    return host_is_named_here(name) || resolves_to_here(name);
}
