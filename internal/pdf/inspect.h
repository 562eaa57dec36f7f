// What can be learnt of a page from its objects, without drawing it.

#include <stddef.h>

enum { digest_bytes = 16 };

typedef struct {
	// digest covers all that the page draws with. It holds only if has_digest.
	unsigned char digest[digest_bytes];
	int has_digest;
	// link_borders covers the frames that viewers draw round links.
	unsigned char link_borders[digest_bytes];
	// fault is MuPDF's first complaint about the page's content.
	char fault[160];
	// loose_fonts has a line for each font that is not embedded, on the first of
	// the inspected pages that names it.
	char loose_fonts[512];
} page_report;

// inspect_pages fills count reports, from page first.
const char *inspect_pages(void *document, int first, int count, page_report *reports);
const char *inspect_producer(void *document, char *text, int size);
