/* A library that programs name but import nothing from, or only what a library that it needs defines. It
 * cannot be a link to that one: a preloaded library stands in for another only if it has that one's soname.
 */
extern int vb_nothing; /* C does not allow an empty file */
