/* The text of an error code, and its value for the program. */
#pragma once

#include <mpi.h>

/* Keeps the detail of this thread's latest error, for the text of its code. */
void vb_error_remember(int code, const char *call, const char *detail);

/* Takes any code. */
void vb_error_text(int code, char text[MPI_MAX_ERROR_STRING]);

/* Gives a code's value in the program's ABI. The entries translate codes, but for those in an array whose
 * length only the body knows. */
extern int (*vb_user_error_code)(int code);
