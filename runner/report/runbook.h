/* The implementation plan of a fix, in Markdown, for the person who carries it out. */
#pragma once

#include "job/review.h"
#include "report/invocation.h"

typedef struct {
    const Review *review;
    Invocation invocation;
    const char *plan_word; /* the plan's file or name, as it was typed */
    const Run *run;        /* the staged run that it is for; NULL if it stages one */
    bool again;            /* the run that it stages follows an earlier one */
} Runbook;

const char *runbook_text(const Runbook *runbook);
