/* Writes and reads a server's name and address. */
#include "openpmix/uri.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCHEME "tcp4://"

void openpmix_uri_format(char text[OPENPMIX_URI_SIZE], const struct openpmix_uri *uri)
{
    struct in_addr address = {htonl(uri->address)};
    char dotted[INET_ADDRSTRLEN];
    size_t length = strnlen(uri->server.nspace, PMIX_MAX_NSLEN);

    memcpy(text, uri->server.nspace, length);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '.' || text[i] == ';')
            text[i] = '-';
    }
    inet_ntop(AF_INET, &address, dotted, sizeof dotted);
    snprintf(text + length, OPENPMIX_URI_SIZE - length, ".%u;" SCHEME "%s:%u", uri->server.rank,
             dotted, uri->port);
}

/* Decimal digits, followed by `stop`. */
static bool parse_number(const char *text, char stop, uint32_t largest, uint32_t *number)
{
    char *end;

    if (*text < '0' || *text > '9')
        return false;

    unsigned long long found = strtoull(text, &end, 10);
    *number = (uint32_t)found;
    return *end == stop && found <= largest;
}

/* The namespace may hold dots of its own. */
static bool parse_name(const char *text, const char *semicolon, pmix_proc_t *server)
{
    const char *dot = memrchr(text, '.', (size_t)(semicolon - text));

    if (!dot || dot == text || dot - text > PMIX_MAX_NSLEN)
        return false;
    memcpy(server->nspace, text, (size_t)(dot - text));
    return parse_number(dot + 1, ';', UINT32_MAX, &server->rank);
}

static bool parse_address(const char *text, struct openpmix_uri *uri)
{
    char dotted[INET_ADDRSTRLEN] = "";
    size_t length = strcspn(text, ":");
    struct in_addr address;
    uint32_t port;

    if (length >= sizeof dotted || text[length] != ':')
        return false;
    memcpy(dotted, text, length);
    if (inet_pton(AF_INET, dotted, &address) != 1)
        return false;
    if (!parse_number(text + length + 1, '\0', UINT16_MAX, &port) || port == 0)
        return false;
    uri->address = ntohl(address.s_addr);
    uri->port = (uint16_t)port;
    return true;
}

pmix_status_t openpmix_uri_parse(const char *text, struct openpmix_uri *uri)
{
    const char *semicolon = strchr(text, ';');

    *uri = (struct openpmix_uri){0};
    if (!semicolon || !parse_name(text, semicolon, &uri->server))
        return PMIX_ERR_BAD_PARAM;
    if (strncmp(semicolon + 1, SCHEME, strlen(SCHEME)) != 0)
        return PMIX_ERR_NOT_SUPPORTED;
    if (!parse_address(semicolon + 1 + strlen(SCHEME), uri))
        return PMIX_ERR_BAD_PARAM;
    return PMIX_SUCCESS;
}
