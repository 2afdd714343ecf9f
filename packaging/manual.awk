# Copies a manual page in scdoc's format, and puts the help of `program` in place of the line @COMMANDS@.

function escaped(text) {
    gsub(/[\\*_`]/, "\\\\&", text)
    return text
}

function print_option(line,    name) {
    sub(/^  /, "", line)
    match(line, /^(-., )?--[a-z-]+( [^ ]+)?/)
    name = substr(line, 1, RLENGTH)
    line = substr(line, RLENGTH + 1)
    sub(/^ +/, "", line)
    printf "\n*%s*\n\t%s\n", escaped(name), escaped(line)
}

function is_option(line) {
    return line ~ /^  -/
}

function print_command(name,    help, line) {
    help = program " " name " --help"
    while ((help | getline line) > 0) {
        if (sub(/^Usage: batchfix /, "", line))
            printf "\n## %s\n\n", line
        else if (is_option(line) && takers[line] < count)
            print_option(line)
        else if (!is_option(line) && line != "" && line != "Options:")
            print escaped(line)
    }
    close(help)
}

function read_help(    help, line, words, i) {
    help = program " --help"
    while ((help | getline line) > 0) {
        if (line ~ /^  [a-z]/ && split(line, words))
            commands[++count] = words[1]
    }
    for (i = 1; i <= count; i++) {
        help = program " " commands[i] " --help"
        while ((help | getline line) > 0) {
            if (is_option(line) && ++takers[line] == count)
                common[++common_count] = line
        }
        close(help)
    }
}

$0 != "@COMMANDS@" {
    print
    next
}

{
    read_help()
    if (!count)
        exit 1
    print "Every command takes these options."
    for (place = 1; place <= common_count; place++)
        print_option(common[place])
    for (place = 1; place <= count; place++)
        print_command(commands[place])
}
