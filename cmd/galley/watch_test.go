package main

import "testing"

func TestWatchFollowsWhatTheBuildReadAndSought(t *testing.T) {
	u := newAccount(t)
	u.saveArticle(`\input{one} \InputIfFileExists{later/two}{}{}`)
	u.save("one.tex", "One.")
	_, lines := u.start("build", "--watch")
	u.await(lines, ": 1 page")

	u.save("one.tex", `One.\newpage Two.`)
	u.await(lines, ": 2 pages")

	u.save("later/two.tex", `\oops`)
	u.await(lines, "later/two.tex:1: error")

	// An edit supersedes a build that would never end.
	u.save("later/two.tex", endlessLoop)
	u.eventually("the build runs", func() bool { return u.status().Queue.Running > 0 })
	u.save("later/two.tex", `\newpage Three.`)
	u.await(lines, ": 3 pages")
}
