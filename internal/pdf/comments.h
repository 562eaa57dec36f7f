// Reading and adding the comments of a PDF. Adding changes the document, so
// these calls open their own copy, apart from the one that bridge.c draws.

#include "bridge.h"

// comment is one entry of a page's annotations. Its strings last until
// comments_close, and are "" where the entry has none.
typedef struct {
	const char *subtype, *text, *rich_text, *author, *name, *reply_type, *state;
	int object, parent, hidden;
	rect box;
	int quad_count;
} comment;

// Each function gives NULL for success, else MuPDF's message. Pages count from 0.
const char *comments_open(const unsigned char *data, size_t size);
void comments_close(void);
const char *comments_count(int page, int *count);
// comments_read fills in the bounds of at most room quadrilaterals.
const char *comments_read(int page, int index, comment *out, rect *quads, int room);
const char *comments_add_highlight(int page, const rect *boxes, int count, const char *text, const char *author, const char *name);
// The bytes last until comments_close.
const char *comments_save(unsigned char **data, size_t *size);
