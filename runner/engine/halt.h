/* Makes a request to stop (base/interrupt.h) take effect while the process waits for a statement. */
#pragma once

/* After a request, slow statements are cancelled. SIGALRM follows a few seconds later, for what cannot be: a statement
 * on SQLite, a connection that hangs, a loop in Lua. */
void halt_watch(void);
/* While sheltered, nothing is cancelled. Look for a request after taking shelter, since one may be at work already. */
void halt_shelter(bool is_sheltered);
