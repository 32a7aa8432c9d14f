package repomap

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	// maxTaskBytes bounds what is read of a task. Its middle is left out.
	maxTaskBytes = 64 << 10
	// maxPlaces bounds the paths of the repository that are followed. A path that fits more than maxMeanings files is
	// not.
	maxPlaces = 300
)

// What each kind of evidence adds to a definition's seed. The best match of words is worth 1.
const (
	namedAsCode  = 1.0
	namedInProse = 0.15
	ownerNamed   = 0.3
	fileNamed    = 0.3
	inTrace      = 1.5
)

var (
	namePattern = regexp.MustCompile(`[\pL_$][\pL\pN_$]*`)
	// placePattern matches a.go, a.go:12, a.ts(12,3), a.rs#L12 and Python's "a.py", line 12.
	placePattern = regexp.MustCompile(`([\pL\pN_@+./\\-]+\.[A-Za-z]+)(?:(?::|\(|#L|", line )(\d+))?`)
	stopWords    = appendWords(
		nil,
		[]byte(`a about after all also an and any are as at be because been before but by can could did do does
		even for from get gets had has have how if in into is it its just like me my no not of on one only or other our should so some such
		than that the their them then there these they this to too two was we were what when where which while who why will with would you your`),
	)
)

// seeds says how strongly a task points at each definition.
func (x *Index) seeds(task string) []float32 {
	task = text.Cut(task, maxTaskBytes)
	seeds := x.matchWords(task)
	x.addNames(seeds, task)
	x.addPlaces(seeds, task)
	return seeds
}

// matchWords is BM25, with a definition's name, comments and body as its document.
func (x *Index) matchWords(task string) []float32 {
	const saturation, lengthMatters = 1.2, 0.6
	asked := appendCounted(
		nil,
		slices.DeleteFunc(appendWords(nil, []byte(task)), func(w uint32) bool { return slices.Contains(stopWords, w) }),
	)
	var sieve [1 << 16]bool // spares most words the search
	for _, w := range asked {
		sieve[w>>16] = true
	}
	type hit struct {
		id, word int32
		count    float32
	}
	var hits []hit
	holders, words := make([]float64, len(asked)), 0
	for id := range int32(len(x.fileOf)) {
		f, i := x.at(id)
		words += len(f.wordsOf(i))
		for _, w := range f.wordsOf(i) {
			if !sieve[w>>16] {
				continue
			}
			at, _ := slices.BinarySearch(asked, w&^countMask)
			if at < len(asked) && asked[at]^w <= countMask {
				hits = append(hits, hit{id, int32(at), float32(w & countMask)})
				holders[at]++
			}
		}
	}
	worth := make([]float32, len(asked))
	for at, w := range asked {
		rarity := math.Log(1 + (float64(len(x.fileOf))-holders[at]+0.5)/(holders[at]+0.5))
		worth[at] = float32(rarity * math.Sqrt(float64(w&countMask)))
	}
	scores, best := make([]float32, len(x.fileOf)), float32(0)
	for _, h := range hits {
		f, i := x.at(h.id)
		length := float32(len(f.wordsOf(i))) * float32(len(x.fileOf)) / float32(words)
		scores[h.id] += worth[h.word] * h.count / (h.count + saturation*(1-lengthMatters+lengthMatters*length))
		best = max(best, scores[h.id])
	}
	// Squaring keeps the many weak matches from outweighing the few good ones on the graph.
	for id, score := range scores {
		if score > 0 {
			scores[id] = (score / best) * (score / best)
		}
	}
	return scores
}

// addNames favours the definitions that the task names, and their members. Namesakes share what a name is worth.
func (x *Index) addNames(seeds []float32, task string) {
	worth := map[string]float32{}
	for _, at := range namePattern.FindAllStringIndex(task, -1) {
		name := task[at[0]:at[1]]
		worth[name] = max(worth[name], namedInProse)
		if looksLikeCode(task[:at[0]], name, task[at[1]:]) {
			worth[name] = namedAsCode
		}
	}
	namesakes := map[string][]int32{}
	for id := range int32(len(x.fileOf)) {
		f, i := x.at(id)
		name, owner, _ := f.label(i)
		if worth[name] > 0 {
			namesakes[name] = append(namesakes[name], id)
		}
		seeds[id] *= 1 + worth[owner]
	}
	for name, ids := range namesakes {
		for _, id := range ids {
			f, i := x.at(id)
			seeds[id] += worth[name] * (1/float32(len(ids)) + ownerNamed*max(worth[f.owner(i)], worth[path.Base(f.dir)]))
		}
	}
}

// looksLikeCode tells a name from an English word, by its spelling and by what stands beside it.
func looksLikeCode(before, name, after string) bool {
	sentence := strings.TrimRight(before, " ")
	midSentence := sentence != "" && !strings.ContainsAny(sentence[len(sentence)-1:], ".!?:\n#*-")
	switch {
	case len(name) < 2:
		return false
	case strings.Contains(name, "_"), name[1:] != strings.ToLower(name[1:]), isUpper(name[0]) && midSentence:
		return true
	}
	return strings.HasPrefix(after, "(") || strings.HasPrefix(after, "`") || strings.HasSuffix(before, ".") ||
		strings.HasSuffix(before, "::")
}

// addPlaces favours the files that the task names, and above all the definitions that hold the lines of a stack trace.
func (x *Index) addPlaces(seeds []float32, task string) {
	byName := map[string][]*file{}
	for i := range x.files {
		name := path.Base(x.files[i].path)
		byName[name] = append(byName[name], &x.files[i])
	}
	favoured, traced := map[*file]bool{}, map[int32]bool{}
	followed := map[string]bool{}
	for _, match := range placePattern.FindAllStringSubmatch(task, -1) {
		given := strings.ReplaceAll(match[1], `\`, "/")
		namesakes := byName[path.Base(given)]
		if len(namesakes) == 0 || followed[match[0]] || len(followed) == maxPlaces {
			continue
		}
		followed[match[0]] = true
		files := closest(namesakes, given)
		if len(files) > maxMeanings {
			continue
		}
		line, _ := strconv.Atoi(match[2])
		for _, f := range files {
			share := 1 / float32(len(files))
			if !favoured[f] {
				favoured[f] = true
				for i := range int32(len(f.definitions)) {
					seeds[f.first+i] += share * (seeds[f.first+i] + fileNamed/float32(math.Sqrt(float64(len(f.definitions)))))
				}
			}
			id := f.first + int32(f.holder(line))
			if line > 0 && !traced[id] {
				traced[id] = true
				seeds[id] += inTrace / float32(len(files))
			}
		}
	}
}

// closest keeps the files whose paths end most like the given one, which may be from another machine.
func closest(files []*file, given string) (found []*file) {
	most := 0
	for _, f := range files {
		alike := 0
		for a, b := f.path, given; a != "." && path.Base(a) == path.Base(b); a, b = path.Dir(a), path.Dir(b) {
			alike += 2
			if !strings.Contains(a, "/") {
				alike++ // the whole path
			}
		}
		if alike > most {
			most = alike
			found = nil
		}
		if alike == most {
			found = append(found, f)
		}
	}
	return found
}

// holder is the innermost definition that holds a line. A value does not count, since a trace runs through functions.
func (r *record) holder(line int) int {
	for i, d := range slices.Backward(r.definitions) {
		if int(d.line) <= line && line <= int(d.endLine) && d.kind != lang.ValueSymbol {
			return i
		}
	}
	return 0
}
