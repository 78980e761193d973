#!/bin/sh
# The `shardscope` command of the desktop app, whose Electron stands in for Node.
resources=$(dirname "$(dirname "$(readlink -f "$0")")")
ELECTRON_RUN_AS_NODE=1 exec "$(dirname "$resources")/MacOS/Shardscope" "$resources/app/out/cli/shardscope.cjs" "$@"
