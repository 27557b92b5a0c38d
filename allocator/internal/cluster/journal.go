package cluster

// A Journal lists the agents on which what is free, or due back, has changed. Any number
// of readers may follow it, each with its own [Bookmark].
type Journal struct {
	agents []uint64 // by Seq, so that it keeps no removed agent alive
	// first is the place of the first agent. read is the latest bookmark, or 0 if nobody reads.
	first, read Bookmark
}

// A Bookmark is a place in a [Journal]. The zero value is before all that it remembers.
type Bookmark uint64

// noteChange enters an agent in the journal, unless every reader has yet to see its last entry.
func (st *State) noteChange(ag *Agent) {
	j := &st.Journal
	if j.read == 0 || ag.Hold.entered >= j.read {
		return
	}
	// A reader that is so far behind may as well look at every agent.
	if len(j.agents) > 2*st.AgentList.Len() {
		j.first, j.agents = j.end(), j.agents[:0]
	}
	ag.Hold.entered = j.end()
	j.agents = append(j.agents, ag.Seq)
}

func (j *Journal) end() Bookmark { return j.first + Bookmark(len(j.agents)) }

// Read returns the Seq of each agent that has changed since a bookmark, perhaps twice, and moves
// the bookmark to the end. It reports false if it does not remember them all.
// The list is valid until the next change.
func (j *Journal) Read(mark *Bookmark) (changed []uint64, complete bool) {
	from := *mark
	j.first = max(j.first, 1)
	j.read, *mark = j.end(), j.end()
	if from < j.first {
		return nil, false
	}
	return j.agents[from-j.first:], true
}
