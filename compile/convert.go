package compile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"galley/compile/runner"
	"galley/compile/trace"
	"galley/internal/diag"
	"galley/internal/document"
)

// converter is a program on the way from TeX's output to a PDF.
type converter struct {
	program  string
	args     []string
	from, to string
}

// convertedName is what converters call their files, so that one checkpoint of a
// converter serves all documents.
const convertedName = "galley-pages"

// conversions lists the programs that make a PDF of what TeX wrote, and returns
// that file. With quick, as for figures and fixtures, the PDF is not compressed, and
// dvips places glyphs on its default grid, which is the one that stored baselines have.
func (s *session) conversions(job texJob, files map[string]trace.File, quick bool) ([]converter, []byte) {
	const name = convertedName
	ext, doc := ".xdv", s.document
	f, ok := files[job.name+ext]
	if !ok {
		ext = ".dvi"
		if f, ok = files[job.name+ext]; !ok {
			return nil, files[job.name+".pdf"].Data
		}
	}
	// options gives what latexmkrc's variable asks of a program.
	options := func(variable string, programs ...string) []string {
		if c := doc.Tools.Commands[variable]; slices.Contains(programs, c.Program) {
			return slices.Clip(c.Options)
		}
		return nil
	}
	program, args := "xdvipdfmx", append(options("xdvipdfmx", "xdvipdfmx"), "-E")
	if ext == ".dvi" {
		program, args = "dvipdfmx", options("dvipdf", "dvipdfmx", "xdvipdfmx")
	}
	if ext == ".xdv" || !usesDvips(doc) {
		if quick {
			args = append(args, "-z", "0")
		} else { // which packs pictures in half the time of the default, to 3% more; latexmkrc's own level wins
			args = append([]string{"-z", "6"}, args...)
		}
		return []converter{{program, append(args, "-o", name+".pdf", name+ext), name + ext, name + ".pdf"}}, f.Data
	}
	var printer []string
	if !quick {
		printer = []string{"-Ppdf"} // as latexmk has it
	}
	return []converter{
		{"dvips", slices.Concat(printer, options("dvips", "dvips"), []string{"-R1", "-o", name + ".ps", name + ".dvi"}), name + ".dvi", name + ".ps"},
		{"gs", slices.Concat(options("ps2pdf", "ps2pdf", "ps2pdf13", "ps2pdf14"), options("dvipdf", "dvipdf"),
			[]string{"-q", "-P-", "-dSAFER", "-dNOPAUSE", "-dBATCH", "-dALLOWPSTRANSPARENCY", "-sDEVICE=pdfwrite", "-sOutputFile=" + name + ".pdf", name + ".ps"}), name + ".ps", name + ".pdf"},
	}, f.Data
}

func usesDvips(doc document.Document) bool {
	asked := doc.Tools.Commands["dvipdf"].Program
	return doc.Engine == document.LaTeX || doc.Engine != document.Dvipdfmx && asked == "dvipdf"
}

// refusedConverters gives an error for each of latexmkrc's commands for converters
// that the build would have followed, and cannot.
func (b *build) refusedConverters() (list []diag.Diagnostic) {
	converters, _ := b.conversions(b.job, b.state.Output, false)
	for _, c := range converters {
		variable := map[string]string{"dvipdfmx": "dvipdf", "gs": "ps2pdf"}[c.program]
		if asked := b.document.Tools.Commands[cmp.Or(variable, c.program)]; asked.Refusal != "" {
			list = append(list, diag.Diagnostic{Severity: diag.SeverityError, Code: document.CodeUnsupportedSetting, File: asked.File, Line: asked.Line, Message: asked.Refusal})
		}
	}
	return list
}

// convertCommand runs c on input, with files laid over the project.
func (s *session) convertCommand(c converter, input []byte, files map[string]trace.File) (*runner.Command, error) {
	files = maps.Collect(maps.All(files))
	files[c.from] = trace.File{Data: input}
	tempDir := s.tempDir(c, input)
	if tempDir != "" { // -I keeps converted pictures there for so many hours
		c.args, files[tempDir+"/.galley"] = append([]string{"-I", "99999"}, c.args...), trace.File{}
	}
	command, err := s.command(s.snapshot.View(s.dir(), files, nil), c.program, c.args...)
	if err == nil && c.program != "gs" {
		command.Plan.Pause, command.TempDir = pauseAt(c.from), tempDir
	}
	return command, err
}

// pauseAt wants one checkpoint, before a program turns to its input.
func pauseAt(input string) func(string) runner.Priority {
	return func(name string) runner.Priority {
		if name == input {
			return runner.Last
		}
		return runner.Never
	}
}

// convert makes a PDF of what TeX wrote, through run. If a converter fails, it is the
// last of the steps and the PDF is nil. quick is as for conversions.
func (s *session) convert(ctx context.Context, job texJob, written, files map[string]trace.File, quick bool,
	run func(context.Context, *runner.Command) (*runner.Result, error),
) (pdf []byte, steps []*step, err error) {
	converters, data := s.conversions(job, written, quick)
	for _, c := range converters {
		command, err := s.convertCommand(c, data, files)
		if err != nil {
			return nil, nil, err
		}
		result, err := run(ctx, command)
		if err != nil {
			return nil, nil, err
		}
		if quick {
			s.parkSpare(command)
		}
		steps = append(steps, newStep(c.program, result, result.Terminal))
		if data = result.Files[c.to].Data; result.Exit != 0 || len(data) == 0 {
			return nil, steps, nil
		}
	}
	return data, steps, nil
}

// makePDF converts TeX's output, unless that is a PDF already.
func (b *build) makePDF(ctx context.Context) ([]byte, error) {
	converters, data := b.conversions(b.job, b.state.Output, b.request.OneShot)
	files := b.filesFor("")
	maps.DeleteFunc(files, func(name string, _ trace.File) bool { return stem(name) == convertedName })
	used := map[string]bool{}
	defer maps.DeleteFunc(b.state.Steps, func(key string, _ *step) bool { return strings.HasPrefix(key, convertedName+".") && !used[key] })
	for _, c := range converters {
		command, err := b.convertCommand(c, data, files)
		if err != nil {
			return nil, err
		}
		if reason := b.reasonToRun(c.to, command); reason != "" {
			run, err := b.runConverter(ctx, c, command, reason)
			if err != nil {
				return nil, err
			}
			b.state.Steps[c.to] = newStep(c.program, run, run.Terminal)
			b.state.Files[c.to] = generated{File: run.Files[c.to], By: c.to}
		}
		used[c.to] = true
		if data = b.state.Files[c.to].Data; b.state.Steps[c.to].Exit != 0 || len(data) == 0 {
			return nil, nil
		}
	}
	return data, nil
}
