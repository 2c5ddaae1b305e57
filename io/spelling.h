/* When two texts are one name. Each function returns a text to free, or nullptr if memory runs out. */
#ifndef MKV_IO_SPELLING_H
#define MKV_IO_SPELLING_H

/* The same for texts that no reader would tell apart: an accent stored whole or in parts, one kind of space
 * or another, spaces at the ends, or 1 and 1.0. */
char *mkv_strict_form(const char *text);

/* The same, too, for texts that differ in letter case or width, or in a last full stop. */
char *mkv_loose_form(const char *text);

#endif
