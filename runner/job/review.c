#include "job/review.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "engine/probe.h"
#include "job/work.h"
#include "source/serials.h"

/* Rough sizes on disk. */
constexpr int ROW_OVERHEAD_BYTES = 50;
constexpr int VALUE_BYTES_UNSEEN = 12;
constexpr int MEASURED_ROWS = 200;

void review_note(Review *review, const char *kind, const char *format, ...)
{
    Arena *arena = review->job->arena;
    va_list arguments;
    va_start(arguments, format);
    Finding *finding = arena_struct(arena, Finding);
    *finding = (Finding){kind, arena_keep(arena, g_strdup_vprintf(format, arguments), g_free)};
    va_end(arguments);
    g_ptr_array_add(review->findings, finding);
}

void review_show(Review *review, const char *label, const char *sql)
{
    if (!sql)
        return;
    PlanPair *pair = arena_struct(review->job->arena, PlanPair);
    *pair = (PlanPair){label, bind_display(review->job->arena, sql)};
    g_ptr_array_add(review->statements, pair);
}

const char *review_privileges(Arena *arena, Privileges privileges)
{
    return arena_printf(arena, "SELECT%s%s%s", privileges & NEED_INSERT ? ", INSERT" : "",
                        privileges & NEED_UPDATE ? ", UPDATE" : "", privileges & NEED_DELETE ? ", DELETE" : "");
}

Need *review_need(Review *review, const Table *table, Privileges privileges)
{
    FOR_EACH (Need, need, review->needs) {
        if (g_str_equal(need->table->sql, table->sql)) {
            need->privileges |= privileges;
            return need;
        }
    }
    Need *need = arena_struct(review->job->arena, Need);
    *need = (Need){table, privileges, -1};
    g_ptr_array_add(review->needs, need);
    return need;
}

static Privileges action_privileges(const PlanAction *action)
{
    switch (action->kind) {
    case ACTION_DELETE:
        return NEED_DELETE;
    case ACTION_INSERT:
        return NEED_INSERT | (action->truncate ? NEED_DELETE : 0);
    case ACTION_UPSERT:
    case ACTION_SYNC:
        return NEED_INSERT | NEED_UPDATE | (action->sync_deletes ? NEED_DELETE : 0);
    case ACTION_EACH:
    case ACTION_BATCH:
        return NEED_SELECT;
    default:
        return NEED_UPDATE;
    }
}

static void need_written_tables(Review *review, const GPtrArray *scripts)
{
    const Job *job = review->job;
    const Syntax *syntax = &session_dialect(job->session)->syntax;
    const GPtrArray *statements = names_split(job->session, job->arena, "", scripts, nullptr);
    for (guint i = 0; statements && i < statements->len; i++) {
        const char *statement = statements->pdata[i];
        const Privileges privileges = (scanner_mentions(syntax, statement, "INSERT") ? NEED_INSERT : 0) |
                                      (scanner_mentions(syntax, statement, "UPDATE") ? NEED_UPDATE : 0) |
                                      (scanner_mentions(syntax, statement, "DELETE") ? NEED_DELETE : 0);
        const GPtrArray *names = scanner_written_tables(job->arena, syntax, statement);
        FOR_EACH (const char, name, names) {
            const Table *table = catalog_find(job->session, job->arena, name, nullptr); /* it may be an alias */
            if (table)
                review_need(review, table, privileges);
        }
    }
}

static void find_needs(Review *review)
{
    const Plan *plan = review->job->plan;
    if (review->source->target.table)
        review_need(review, review->source->target.table, action_privileges(&plan->action));
    need_written_tables(review, plan->action.statements);
    need_written_tables(review, plan->backout_statements);
    const bool restores = plan->backout == BACKOUT_AUTOMATIC;
    FOR_EACH (const Capture, capture, review->fix->images->captures) {
        const RowChange changes = capture->changes;
        const Privileges back = (changes & ROW_UPDATED ? NEED_UPDATE : 0) | (changes & ROW_DELETED ? NEED_INSERT : 0) |
                                (changes & ROW_INSERTED ? NEED_DELETE : 0);
        const bool is_emptied = plan->action.kind == ACTION_DELETE && capture->is_listed;
        review_need(review, capture->table, (restores ? back : 0) | (is_emptied ? NEED_DELETE : 0));
        if (capture->archive)
            review_need(review, capture->archive, NEED_INSERT | (restores ? NEED_DELETE : 0));
    }
}

static bool blame_plan(const Plan *plan, Error **error)
{
    error_refuse(error);
    return error_is(*error, ERROR_REFUSED) && error_prefix(error, "%s", plan->origin);
}

const Plan *review_find_plan(Job *job, Error **error)
{
    if (!job->given)
        return job_require_run(job, error) ? job_stored_plan(job, job->settings, error) : nullptr;
    if (job_find_run(job, error))
        return job->given;
    if (!error_is(*error, ERROR_STATEMENT))
        return nullptr;
    error_clear(error);
    job->run = nullptr;
    return job->given;
}

/* A login that cannot see every foreign key may not run a plan that images deletes, but it may check one. */
static bool prepare(Review *review, Error **error)
{
    const Job *job = review->job;
    const Source *source = review->source;
    Table *table = (Table *)source->target.table;
    review->fix = fix_prepare(job->arena, job->session, job->plan, source->stage, &source->target, 1, error);
    if (review->fix || !table || !table->children_hidden || !error_is(*error, ERROR_REFUSED))
        return review->fix != nullptr;
    table->children_hidden = false;
    review->fix = fix_prepare(job->arena, job->session, job->plan, source->stage, &source->target, 1, nullptr);
    table->children_hidden = true;
    if (review->fix) {
        review_note(review, "privilege", "%s", (*error)->message);
        error_clear(error);
    }
    return review->fix != nullptr;
}

static Source *reopen_source(const Job *job, Error **error)
{
    Source *source = arena_struct(job->arena, Source);
    *source = (Source){.arena = job->arena, .plan = job->plan, .session = job->session, .stage = job->stage};
    return target_reopen(job->session, job->arena, job->stage, &source->target, error) ? source : nullptr;
}

Review *review_open(Job *job, const Plan *plan, bool as_staged, Error **error)
{
    Arena *arena = job->arena;
    Review *review = arena_struct(arena, Review);
    *review = (Review){
        .job = job, .needs = arena_list(arena), .statements = arena_list(arena), .findings = arena_list(arena)};
    job->plan = plan;
    job->session = job->ledger->session;
    if (plan->session->len)
        job->session = arena_keep(arena, session_clone(job->session, nullptr, SESSION_READER, error),
                                  (GDestroyNotify)session_close);
    if (job->session && (plan->session->len == 0 || names_set_up(job->session, plan, error)) &&
        (review->source = as_staged && plan->source.kind != SOURCE_WHERE
                              ? reopen_source(job, error)
                              : source_open(arena, plan, job->session, job->links, error)) &&
        prepare(review, error)) {
        find_needs(review);
        return review;
    }
    blame_plan(plan, error);
    return nullptr;
}

/* The average size of one image, from the table's first rows. */
static int64_t measure_image(const Review *review, const Capture *capture)
{
    Arena *arena = review->job->arena;
    Session *session = review->job->session;
    GPtrArray *sizes = arena_list(arena), *columns = arena_list(arena);
    int64_t fixed = capture->store ? ROW_OVERHEAD_BYTES : 0, measured = 0;
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const int copies = image->role == ROLE_KEY ? 1 : (image->before != nullptr) + (image->after != nullptr);
        fixed += (int64_t)copies * VALUE_BYTES_UNSEEN / 2;
        if (image->column->family != TYPE_TEXT && image->column->family != TYPE_BYTES)
            continue;
        arena_add(arena, columns, "%s", session_quote(session, arena, image->column->name));
        arena_add(arena, sizes, "%d * coalesce(length(%s), 0)", copies, (const char *)columns->pdata[sizes->len]);
    }
    if (sizes->len &&
        !session_int(session, &measured, nullptr, "SELECT round(avg(%s)) FROM (SELECT %s FROM %s LIMIT %d) AS bf_some",
                     arena_join(arena, sizes, " + "), arena_join(arena, columns, ", "), capture->table->sql,
                     MEASURED_ROWS))
        measured = (int64_t)sizes->len * VALUE_BYTES_UNSEEN;
    return fixed + measured;
}

static void estimate_space(Review *review)
{
    const Stage *stage = review->source->stage;
    const int64_t values = stage->keys->len + stage->carried->len;
    review->bytes = review->count * (ROW_OVERHEAD_BYTES + values * VALUE_BYTES_UNSEEN) * (stage->has_data ? 2 : 1);
    FOR_EACH (const Capture, capture, review->fix->images->captures) {
        const int64_t rows = review_need(review, capture->table, NEED_SELECT)->rows;
        if (review->fix->keeps_images)
            review->bytes += (rows < 0 ? review->count : rows) * measure_image(review, capture);
    }
    /* Tables whose rows are rewritten keep room for a second version of each. */
    review->bytes *= session_dialect(review->job->session)->reserves_images ? 1 : 2;
}

static const char *miss(Arena *arena, int64_t count, const char *noun, const char *verb, const char *field,
                        int64_t limit)
{
    return arena_printf(arena, "%s would be %s, but expect.%s is %s", text_counted(arena, count, noun), verb, field,
                        text_count(arena, limit));
}

static const char *find_missed(const Review *review)
{
    Arena *arena = review->job->arena;
    const Plan *plan = review->job->plan;
    if (!review->is_exact)
        return nullptr;
    if (plan->expect.min != PLAN_UNSET && review->count < plan->expect.min)
        return miss(arena, review->count, "key", "staged", "min", plan->expect.min);
    if (plan->expect.max != PLAN_UNSET && review->count > plan->expect.max)
        return miss(arena, review->count, "key", "staged", "max", plan->expect.max);
    if (plan->expect.max_deleted != PLAN_UNSET && review->deleted > plan->expect.max_deleted)
        return miss(arena, review->deleted, "row", "deleted", "max_deleted", plan->expect.max_deleted);
    return nullptr;
}

/* A reviewer may lack a link or a right that the runners will have. */
static bool try_throttle(Review *review, Error **error)
{
    const Job *job = review->job;
    FOR_EACH (const PlanProbe, planned, job->plan->throttle) {
        g_autoptr(Probe) probe = probe_new((ProbeSite){job->plan, job->session, job->nodes, job->links}, planned);
        g_autoptr(Error) failure = nullptr;
        if (probe_read(probe, &(double){}, &failure))
            continue;
        if (failure->class == ERROR_REFUSED && (!planned->link || g_hash_table_contains(job->links, planned->link)))
            return error_move(error, &failure) || error_prefix(error, "throttle");
        review_note(review, "throttle", "a run waits while %s cannot be read, as here: %s", probe_name(probe),
                    failure->message);
    }
    return true;
}

static bool try_numbers(Review *review, Error **error)
{
    const Job *job = review->job;
    g_autoptr(Error) failure = nullptr;
    if (serials_check(job->plan, job->ledger, review->is_exact ? review->count : 0, &failure))
        return true;
    if (failure->class != ERROR_STATEMENT)
        return error_move(error, &failure);
    review_note(review, "privilege", "this login cannot read the sequences: %s", failure->message);
    return true;
}

bool review_examine(Review *review, int64_t keys, Error **error)
{
    review->count = keys;
    review->is_exact = true;
    if ((keys < 0 && !(review_count(review, error) && try_numbers(review, error))) || !review_try_sql(review, error) ||
        !work_check_rollback(review->job, error) || !try_throttle(review, error))
        return blame_plan(review->job->plan, error);
    review_follow_deletes(review);
    review_find_surprises(review);
    estimate_space(review);
    review->missed = find_missed(review);
    /* A finding may rest on a statement that was cancelled. */
    return !interrupt_requested() || error_set(error, ERROR_STOPPED, "stopped by a signal");
}
