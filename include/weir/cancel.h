/* weir/cancel.h: lets weir.hpp cancel the siblings of a callback that has thrown, but returns no
 * status. This is not for programs to use. Include <weir.h>. */
#ifndef WEIR_CANCEL_H
#define WEIR_CANCEL_H

/* For a combine, to cancel its reduction or scan. */
void weir_cancel_algorithm_(void);
/* For an on_progress, to cancel its loop, which must not be empty. */
void weir_cancel_loop_(void);

#endif
