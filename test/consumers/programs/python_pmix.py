"""A client and a tool on Debian's python3-pmix. Usage: python_pmix.py client|busy|tool"""

import sys
import threading
import time

import pmix

CODE = pmix.PMIX_EXTERNAL_ERR_BASE - 1


def info(key, value, kind):
    return {"key": key, "value": value, "val_type": kind}


def ok(status):
    assert status in (pmix.PMIX_SUCCESS, pmix.PMIX_OPERATION_SUCCEEDED), status


def text(value):
    return value.decode() if isinstance(value, bytes) else value


def client():
    api = pmix.PMIxClient()
    status, me = api.init([])
    ok(status)
    assert "uvpmix" in text(api.get_version())
    other = {"nspace": me["nspace"], "rank": 1 - me["rank"]}
    heard = threading.Event()

    def on_event(handler, code, source, infos, results):
        if code == CODE and source["rank"] == other["rank"]:
            heard.set()
        return pmix.PMIX_EVENT_ACTION_COMPLETE, None

    status, _ = api.register_event_handler([CODE], [], on_event)
    assert status >= 0, status
    word = {"value": f"from {me['rank']}", "val_type": pmix.PMIX_STRING}
    ok(api.put(pmix.PMIX_GLOBAL, "word", word))
    ok(api.commit())
    ok(api.publish([info(f"port{me['rank']}", "open", pmix.PMIX_STRING)]))
    ok(api.fence([], [info(pmix.PMIX_COLLECT_DATA, True, pmix.PMIX_BOOL)]))

    status, value = api.get(other, "word", [])
    ok(status)
    assert text(value["value"]) == f"from {other['rank']}", value
    status, found = api.lookup([{"key": f"port{other['rank']}"}], [])
    ok(status)
    assert text(found[0]["value"]) == "open", found
    ok(api.notify_event(CODE, me, pmix.PMIX_RANGE_NAMESPACE, []))
    assert heard.wait(60)
    ok(api.fence([], []))
    ok(api.finalize([]))
    print("client passed")


def busy():
    """Finalizes while a handler runs, and more events are on their way to it."""
    api = pmix.PMIxClient()
    status, me = api.init([])
    ok(status)
    began = threading.Event()
    running = []

    def on_event(*_):
        running.append(True)
        began.set()
        time.sleep(0.01)  # it needs the interpreter's lock again after this
        running.pop()
        return pmix.PMIX_EVENT_ACTION_COMPLETE, None

    status, _ = api.register_event_handler([CODE], [], on_event)
    assert status >= 0, status
    for _ in range(20):
        ok(api.notify_event(CODE, me, pmix.PMIX_RANGE_NAMESPACE, []))
    assert began.wait(60)
    ok(api.finalize([]))
    assert not running
    print("finalize returned")


def tool():
    api = pmix.PMIxTool()
    status, _ = api.init([info(pmix.PMIX_WAIT_FOR_CONNECTION, True, pmix.PMIX_BOOL)])
    ok(status)
    assert "uvpmix" in text(api.get_version())
    status, results = api.query([{"keys": [pmix.PMIX_QUERY_NAMESPACES], "qualifiers": []}])
    ok(status)
    job = {"nspace": text(results[0]["value"]), "rank": pmix.PMIX_RANK_WILDCARD}
    status, size = api.get(job, pmix.PMIX_JOB_SIZE, [])
    ok(status)
    assert size["value"] == 3, size
    ok(api.finalize())
    print("tool passed")


{"client": client, "busy": busy, "tool": tool}[sys.argv[1]]()
