package repomap

import (
	"math"
	"math/bits"
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
)

// A reference that could mean more than maxMeanings definitions says nothing about any of them.
const maxMeanings = 6

// graph has an edge from each definition to those that it may refer to.
type graph struct {
	// The edges of the definition id are edges[starts[id]:starts[id+1]].
	starts []int32
	edges  []edge
	// users counts the edges that end at each definition.
	users []int32
	// definers holds each key with the id of a definition that has it, in ascending order.
	// Those whose keys begin with the bits b are definers[buckets[b]:buckets[b+1]].
	definers []uint64
	buckets  []int32
	// shift leaves those bits of a key.
	shift int
}

type edge struct {
	to     int32
	weight float32
}

func (x *Index) link() *graph {
	size := bits.Len(uint(len(x.fileOf)))
	g := &graph{
		starts: make(
			[]int32,
			1,
			len(x.fileOf)+1,
		),
		edges:    make([]edge, 0, 4*len(x.fileOf)),
		users:    make([]int32, len(x.fileOf)),
		definers: make([]uint64, 0, len(x.fileOf)),
		buckets:  make([]int32, 1<<size+1),
		shift:    32 - size,
	}
	for _, f := range x.files {
		for i, d := range f.definitions {
			if d.kind != 0 && d.kind != lang.BlockSymbol {
				g.definers = append(g.definers, uint64(d.key)<<32|uint64(f.first+int32(i)))
			}
		}
	}
	slices.Sort(g.definers)
	for _, definer := range g.definers {
		g.buckets[definer>>32>>g.shift+1]++
	}
	for b := 1; b < len(g.buckets); b++ {
		g.buckets[b] += g.buckets[b-1]
	}
	for from := range int32(len(x.fileOf)) {
		f, i := x.at(from)
		for references := f.referencesOf(i); len(references) > 0; references = references[2:] {
			meanings := g.resolve(f, references[0])
			if len(meanings) > maxMeanings {
				continue
			}
			for _, definer := range meanings {
				to := int32(definer)
				if to != from {
					g.edges = append(g.edges, edge{to, 1 / float32(len(meanings))})
					g.users[to]++
				}
			}
		}
		g.starts = append(g.starts, int32(len(g.edges)))
	}
	return g
}

// resolve gives the definers that a key is likeliest to mean in a file: its own, else its folder's, else all.
func (g *graph) resolve(f *file, key uint32) []uint64 {
	bucket := g.definers[g.buckets[key>>g.shift]:g.buckets[key>>g.shift+1]]
	if len(bucket) == 0 {
		return nil
	}
	all := among(bucket, key, [2]int32{0, math.MaxInt32})
	if len(all) < 2 {
		return all
	}
	for _, ids := range [...][2]int32{{f.first, f.first + int32(len(f.definitions))}, f.folder} {
		near := among(all, key, ids)
		if len(near) > 0 {
			return near
		}
	}
	return all
}

// among keeps the definers of a key whose ids are in a range.
func among(definers []uint64, key uint32, ids [2]int32) []uint64 {
	from, _ := slices.BinarySearch(definers, uint64(key)<<32|uint64(ids[0]))
	to, _ := slices.BinarySearch(definers, uint64(key)<<32|uint64(ids[1]))
	return definers[from:to]
}

// walk is personalised PageRank, cut off after some steps. At each, a definition passes the share damping of what
// it has just got on to those that it refers to. What many use draws the less, the higher shyness is.
func (g *graph) walk(seeds []float32, steps int, damping float32, shyness float64) []float32 {
	draw := make([]float32, len(seeds))
	for id, users := range g.users {
		draw[id] = 1
		if users > 1 && shyness > 0 {
			draw[id] = float32(math.Pow(float64(users), -shyness))
		}
	}
	total, got, next := slices.Clone(seeds), slices.Clone(seeds), make([]float32, len(seeds))
	for range steps {
		for from, amount := range got {
			if amount == 0 {
				continue
			}
			edges, weight := g.edges[g.starts[from]:g.starts[from+1]], float32(0)
			for _, e := range edges {
				weight += e.weight
			}
			for _, e := range edges {
				next[e.to] += damping * amount * e.weight / weight * draw[e.to]
			}
		}
		for id, amount := range next {
			total[id] += amount
		}
		got, next = next, got
		clear(next)
	}
	return total
}
