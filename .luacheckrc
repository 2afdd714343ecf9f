std = "lua54"
max_line_length = 120
exclude_files = { "build" }

-- What the sandbox adds for plans and validations.
stds.batchfix = {
  read_globals = {
    "db", "decimal", "describe", "it", "params", "recall", "remember", "run", "sql_file",
    assert = { fields = { "between", "equal", "is_nil", "is_true", "near", "no_rows", "same" } },
  },
}
files["plans"] = { std = "+batchfix" }
files["validations"] = { std = "+batchfix" }
files["scripts"] = { std = "+batchfix" }
files["tests"] = { std = "+batchfix" }
