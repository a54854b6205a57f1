#!/usr/bin/env bash
# What tpu.sh runs on each worker, in ~/erc-jax. A run holds run.lock for as long as it lives.
set -euo pipefail
cd "$(dirname "$0")"

fail() {
  echo "Error on $HOSTNAME: $*" >&2
  exit 1
}

take_lock() {
  exec 9>run.lock
  flock --nonblock 9 || fail "A run is still going. Follow it with log, or end it with stop."
  rm -f run.pid # so that stop never signals a number that has since gone to another process
}

install() {
  take_lock
  # Ubuntu 22.04 has Python 3.10, which is too old, so uv fetches one.
  if [[ ! -x tools/bin/uv ]]; then
    if ! python3 -c 'import ensurepip' 2>/dev/null; then
      sudo apt-get update -qq
      sudo apt-get install -qq -o DPkg::Lock::Timeout=300 python3-venv
    fi
    python3 -m venv tools
    tools/bin/pip install --quiet uv
  fi
  tools/bin/uv venv --quiet --clear --managed-python --python 3.14 venv
  rm -rf source
  mkdir source
  tar -xf source.tar -C source
  tools/bin/uv pip install --quiet --python venv/bin/python --constraints source/constraints.txt \
    --reinstall-package erc-jax './source[tpu]'
  echo "Installed on $HOSTNAME."
}

start() {
  [[ -x venv/bin/erc ]] || fail "The installation is not whole. Run install again."
  take_lock
  [[ -z $1 ]] || export ERC_HOSTS=$1
  export ERC_CORPORA=$PWD/files/corpora
  rm -f run.status
  mkdir -p files
  cd files
  # In a session of its own it outlives the SSH connection. The trap lets this shell outlive `stop` to note the status.
  # shellcheck disable=SC2016
  setsid bash -c 'trap : TERM; "$@"; echo $? >../run.status' erc ../venv/bin/erc "${@:2}" </dev/null >../run.log 2>&1 &
  echo $! >../run.pid
  echo "Started on $HOSTNAME."
}

log() {
  [[ -f run.log ]] || fail "No run has been started."
  flock --shared run.lock true &
  tail --lines=+1 --follow --sleep-interval=0.2 --pid=$! run.log
  [[ -f run.status ]] || fail "The run was killed. The same run command resumes it."
  exit "$(<run.status)"
}

stop() {
  if ! flock --shared --nonblock run.lock true; then
    kill -TERM -- "-$(<run.pid)" 2>/dev/null || true # it may have ended with another worker's
    flock --shared run.lock true
  fi
  echo "Stopped on $HOSTNAME."
}

"$@"
