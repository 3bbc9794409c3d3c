"""Has an agent on a Conferee gateway migrate a table, with tools that run here. Needs only the standard library."""

import json
import os
import sys
import tempfile
import time
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from tools import DEFINITIONS, create_database, run_call

TASK = "Move the table analytics_old to analytics_v2, turning the Unix timestamps in created_at into ISO 8601."
URL = os.environ.get("CONFEREE_URL", "http://127.0.0.1:4141")
ENDED = {"completed", "rejected", "cancelled", "failed"}


def send(path, body=None, key="CONFEREE_KEY"):
    """Returns None for a 409, which means that someone else was quicker. The run then says where it stands."""
    headers = {"authorization": f"Bearer {os.environ[key]}", "content-type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    try:
        with urlopen(Request(f"{URL}/v1/{path}", data, headers), timeout=60) as response:
            return json.load(response)
    except HTTPError as error:
        message = json.load(error)["error"]["message"]
        if error.code != 409:
            sys.exit(message)
        show(message)
    except URLError as error:
        sys.exit(f"The gateway at {URL} can't be reached: {error.reason}")


def show(value):
    """As JSON, so that control characters from a model are escaped."""
    print(json.dumps(value, indent=2))


def ask(question):
    try:
        return input(question).strip()
    except EOFError:
        return ""


def decide(run, approval):
    """The key that started a run can't approve it, so this takes an approver's key."""
    kind = approval["kind"]
    show(run["plan"] if kind == "plan" else {key: approval.get(key) for key in ["tool", "arguments", "differences"]})
    agrees = ask(f"Approve this {approval['risk']}-risk {kind}? [y/N] ").lower() in ["y", "yes"]
    send(f"approvals/{approval['id']}", {"decision": "approve" if agrees else "deny"}, "CONFEREE_APPROVER_KEY")


def main():
    for name in ["CONFEREE_KEY", "CONFEREE_APPROVER_KEY"]:
        if name not in os.environ:
            sys.exit(f"Set {name}. The example's README says how to make the keys, or to try it without.")
    path = os.path.join(tempfile.mkdtemp(prefix="data-migration-"), "analytics.db")
    db = create_database(path)
    print(f"Database: {path}")

    agent = os.environ.get("CONFEREE_AGENT", "migrator")
    run = send("runs", {"agent": agent, "task": TASK, "tools": DEFINITIONS, "metadata": {"database": path}})
    address = f"runs/{run['id']}"
    while run["status"] not in ENDED:
        if run["pending_approval"]:
            decide(run, run["pending_approval"])
        elif run["question_id"]:
            show(run["questions"])
            text = ask("Your answer: ") or "Use your judgement."
            send(f"{address}/input", {"text": text, "question_id": run["question_id"]})
        elif run["calls"]:
            for call in run["calls"]:
                result = run_call(db, call)
                print(call["name"], json.dumps(result["output"]))
                send(f"{address}/results", result)
        else:
            time.sleep(0.2)
        last_reason, run = run["reason"], send(address)
        if run["status"] == "paused" and run["reason"] != last_reason:
            show({"paused": run["reason"]})

    print(f"\nThe run's status: {run['status']}.")
    show(run["reason"] or {"output": run["output"], "review": run["review"]})
    return 0 if run["status"] == "completed" else 1


if __name__ == "__main__":
    sys.exit(main())
