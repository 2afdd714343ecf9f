/* Runs the built program (BATCHFIX_BIN, by default the one built with this test) in the test's folder, on the test's
 * database. Arguments are composed as by printf and split as by a shell. A crash or a hang fails the test. */
#pragma once

#include <jansson.h>
#include <signal.h>

#include "support/fixture.h"

typedef struct Program Program;

/* Runs to the end, and fails the test unless that is exit code `expected`. */
Program *batchfix(Fixture *f, int expected, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Runs in the background, at most until the test ends. */
Program *batchfix_start(Fixture *f, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same on a pseudo-terminal, where program_out and program_err both give all that the screen got. */
Program *batchfix_start_on_terminal(Fixture *f, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Any other command, in the background. */
Program *program_start(Fixture *f, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *batchfix_path(Fixture *f);

bool program_running(Program *program);
void program_signal(Program *program, int signal_number);
/* Waits for the exit code, which is 128 + N after signal N. */
int program_wait(Program *program);
/* Waits, and shows the output unless the code is `expected`. */
void assert_exit(Program *program, int expected);

/* What it has written so far. */
const char *program_out(Program *program);
const char *program_err(Program *program);
/* Waits until either stream holds `text`. */
void program_await(Program *program, const char *text);
/* Types on its terminal; "\003" is Ctrl-C. */
void program_type(Program *program, const char *keys);
json_t *program_json(Program *program);

/* `batchfix status PLAN --json`. Options may follow the plan's name. */
json_t *plan_status(Fixture *f, const char *plan);
/* The plan's staging table, for use in SQL. */
const char *plan_stage_table(Fixture *f, const char *plan);
int64_t json_int_at(const json_t *object, const char *name);
const char *json_text_at(const json_t *object, const char *name);
/* `fields` is like "state=finished completed=10 post=null". */
#define assert_json(object, fields) assert_json_at(G_STRLOC, (object), (fields))
#define assert_status(f, plan, fields) assert_json(plan_status((f), (plan)), (fields))

void assert_json_at(const char *place, const json_t *object, const char *fields);
