"""A launcher that offers only PMI-1, and is as strict as Flux's RFC 13 allows.

pmi1_server.py [OPTIONS] RANKS COMMAND... prints how many values each rank got, as "gets: N N ...".
"""

import argparse
import os
import re
import selectors
import socket
import subprocess
import sys

parser = argparse.ArgumentParser()
parser.add_argument("--mapping", help="the value of PMI_process_mapping, which is otherwise absent")
parser.add_argument("--key-max", type=int, default=32)
parser.add_argument("--value-max", type=int, default=1024)
parser.add_argument("--hosts", help="a letter for each rank, which becomes its host's name")
parser.add_argument("ranks", type=int)
parser.add_argument("command", nargs=argparse.REMAINDER)
options = parser.parse_args()

visible = {} if options.mapping is None else {"PMI_process_mapping": options.mapping}
uncommitted, in_barrier, processes = {}, [], []
gets, finalized = [0] * options.ranks, set()
selector = selectors.DefaultSelector()


def start(rank):
    ours, theirs = socket.socketpair()
    env = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": str(rank), "PMI_SIZE": str(options.ranks)}
    wrapper = []
    if options.hosts:
        wrapper = ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', options.hosts[rank]]
    processes.append(subprocess.Popen(wrapper + options.command, env={**os.environ, **env},
                                      pass_fds=[theirs.fileno()]))
    theirs.close()
    selector.register(ours, selectors.EVENT_READ, rank)


def end(status):
    for process in processes:
        process.kill()
    sys.exit(status)


def reply(connection, text):
    """With the spare space and the unknown key that a client should allow, and in two parts."""
    line = f"cmd={text}  spare=1\n".encode()
    connection.sendall(line[:7])
    connection.sendall(line[7:])


def put(key, value):
    if len(key) >= options.key_max or len(value) >= options.value_max or key in {**visible, **uncommitted}:
        return -1
    uncommitted[key] = value
    return 0


def barrier(connection):
    in_barrier.append(connection)
    if len(in_barrier) == options.ranks:
        visible.update(uncommitted)
        while in_barrier:
            reply(in_barrier.pop(), "barrier_out")


def serve(connection, rank, line):
    assert re.fullmatch(r"cmd=\w+( \w+=[!-<>-~]+)*\n", line), line
    request = dict(pair.split("=") for pair in line.split())
    command = request["cmd"]
    if command == "barrier_in":
        barrier(connection)
    elif command == "abort":
        end(int(request["exitcode"]) & 255)
    elif command == "put":
        reply(connection, f"put_result rc={put(request['key'], request['value'])}")
    elif command == "get":
        gets[rank] += 1
        value = visible.get(request["key"])
        reply(connection, "get_result rc=-1" if value is None else f"get_result value={value} rc=0")
    else:
        if command == "finalize":
            finalized.add(rank)
        reply(connection, {
            "init": "response_to_init pmi_version=1 pmi_subversion=1",
            "get_maxes": f"maxes vallen_max={options.value_max} keylen_max={options.key_max} kvsname_max=16",
            "get_my_kvsname": "my_kvsname kvsname=job",
            "get_appnum": "appnum appnum=0",
            "get_universe_size": "universe_size rc=-1",
            "finalize": "finalize_ack",
        }[command])


for new_rank in range(options.ranks):
    start(new_rank)
while selector.get_map():
    for ready, _ in selector.select():
        if request_line := ready.fileobj.recv(4096).decode():
            serve(ready.fileobj, ready.data, request_line)
        elif ready.data in finalized:
            selector.unregister(ready.fileobj)
        else:
            end(processes[ready.data].wait() or 1)
statuses = [process.wait() for process in processes]
print("gets:", *gets)
end(max(statuses, key=abs))
