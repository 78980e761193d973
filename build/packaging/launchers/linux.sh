#!/bin/sh
# The `shardscope` command of the desktop app, whose Electron stands in for Node.
app=$(dirname "$(readlink -f "$0")")
command="$app/resources/app/out/cli/shardscope.cjs"

# Even as Node, Electron does not start without a desktop's libraries, which a server or a compute node may lack.
libraries=$(ldd "$app/shardscope-desktop" 2>/dev/null)
case $libraries in
*"=> not found"*)
  if command -v node >/dev/null; then exec node "$command" "$@"; fi
  missing=$(printf '%s\n' "$libraries" | sed -n 's/^[[:space:]]*\(.*\) => not found/\1/p' | sort -u | paste -s -d ' ' -)
  echo "error[no-electron] This machine lacks libraries that the desktop app needs: $missing" >&2
  echo "  Install GTK 3, NSS, ALSA and GBM. Or put Node 20.19 or later on the PATH: the commands then run on that." >&2
  exit 2
  ;;
esac

ELECTRON_RUN_AS_NODE=1 exec "$app/shardscope-desktop" "$command" "$@"
