# shellcheck shell=bash
# shellcheck source=archive.sh
source "$root/scripts/benchmarks/archive.sh"
title="archive, with 2 ms of delay each way"

# The proxy ends with its standard input, and so with this shell.
if [[ $engine == mariadb ]]; then
    parse_url "$url"
    coproc "$tools/delay" "$port" 2000
    read -r proxy_port <&"${COPROC[0]}"
    BATCHFIX_DB=${url/:$port\//:$proxy_port/}
fi
