package literature

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"galley/internal/diag"
	"galley/references/bibtext"
)

// maxPageBytes is above all but a few pages on the web.
const maxPageBytes = 8 << 20

// webPage describes a page by its head. A page that is about a paper leads to that paper.
func (c *Client) webPage(ctx context.Context, address string) (Work, error) {
	answer, err := c.download(ctx, address, requestLimit, maxPageBytes)
	if err != nil {
		return Work{}, err
	}
	meta := readHead(answer)
	tag := func(name string) string { return strings.TrimSpace(first(meta[name])) }
	work := Work{
		IDs: IDs{URL: address}, Kind: WebPage, Title: cmp.Or(tag("citation_title"), tag("og:title"), tag("title")),
		Authors: splitNames(meta["citation_author"]), Publisher: tag("og:site_name"),
		Year: yearOf(cmp.Or(tag("citation_publication_date"), tag("citation_date"), tag("article:published_time"))),
	}
	if len(work.Authors) == 0 {
		work.Authors = splitNames(meta["author"])
	}
	ids := IDs{ArXiv: FindArXiv(tag("citation_arxiv_id"))}
	ids.AddDOI(tag("citation_doi"))
	if ids != (IDs{}) {
		if paper, err := c.Lookup(ctx, ids); !diag.Is(err, diag.CodeNotFound) {
			return paper, err
		}
	}
	if bibtext.Readable(work.Title) == "" {
		return Work{}, diag.Errorf(diag.CodeNotFound, "%s is not a web page with a title; give the work's DOI or arXiv id", diag.Shorten(address, quotedAddress))
	}
	return work, nil
}

// readHead gives the page's title, and the contents of its meta tags by name.
func readHead(page reply) map[string][]string {
	meta := map[string][]string{}
	kind := page.Header.Get("Content-Type")
	text, err := charset.NewReader(bytes.NewReader(page.Body), kind)
	if err != nil || !strings.Contains(kind, "html") {
		return meta
	}
	for tokens := html.NewTokenizer(text); tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); {
		case token.Type == html.TextToken || token.Type == html.EndTagToken:
		case token.Data == "title" && tokens.Next() == html.TextToken:
			meta["title"] = append(meta["title"], tokens.Token().Data)
		case token.Data == "meta":
			attributes := map[string]string{}
			for _, a := range token.Attr {
				attributes[a.Key] = a.Val
			}
			name := strings.ToLower(cmp.Or(attributes["name"], attributes["property"]))
			meta[name] = append(meta[name], attributes["content"])
		case token.Data == "svg": // which has titles of its own
			return meta
		}
	}
	return meta
}
