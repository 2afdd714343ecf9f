# A file under runner/ may include its own layer and those after it in this list. Only odbc/ includes ODBC's headers.
BEGIN {
    count = split("cli report job engine step source ledger plan lua textfile catalog sql odbc base", layers)
    for (i = 1; i <= count; i++)
        depth[layers[i]] = i
}

function complain(problem) {
    print FILENAME ":" FNR ": " problem
    failed = 1
}

FNR == 1 {
    split(FILENAME, path, "/")
    layer = path[2]
    if (!(layer in depth))
        complain("\"" layer "\" is not a layer")
}

/^#include <(sql|sqlext|sqltypes|sqlucode|odbcinst)\.h>/ && layer != "odbc" {
    complain("only odbc/ may include " $2)
}

/^#include "/ {
    split($2, included, "[\"/]")
    if (!(included[2] in depth))
        complain($2 " does not start with a layer")
    else if (depth[included[2]] < depth[layer])
        complain(layer "/ may not include " $2 ", which lies above it")
}

END {
    exit failed
}
