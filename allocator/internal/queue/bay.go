package queue

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// In a busy cluster most parked classes would fit what has come free, but others take it
// first. So a class whose shape few others share is parked in a bay of its client. A pass
// rouses the bay: the client joins the line in place of its classes, and when its turn
// comes, only those that may still fit are lined up.

const (
	// bayCapacity bounds how many classes are looked at because one of them is small.
	bayCapacity = 16
	// maxSharers is the most classes that a shape may have for them to be parked apart.
	maxSharers = 8
	// baysPerAgent is how many bays are worth rousing for each agent that has grown.
	baysPerAgent = 16
)

func (q *Queue) suitsBay(k *cluster.Class) bool {
	if q.hierarchical() || k.Surplus {
		return false // others' turns depend on whether it is in line
	}
	return k.Shape.Classes.Len() <= maxSharers && len(k.Shape.Queue.Needs) <= len(cluster.ParkedNeeds{})
}

func (q *Queue) enterBay(k *cluster.Class) {
	s, withRoom := k.Shape, &k.Client.Parking.WithRoom
	parked := cluster.ParkedClass{Class: k, GPU: s.GPU, Simple: k.Size == 1 && !s.Bundle.Mixed}
	copy(parked.Needs[:], s.Queue.Needs)
	bay := withRoom.First()
	if bay == nil {
		bay = &cluster.Bay{Client: k.Client, Floor: parked.Needs}
		q.OfferLine.bays.Add(&bay.Watch, bay, bay.Floor[:])
	}
	bay.Parked, k.Queue.Bay = append(bay.Parked, parked), bay
	withRoom.Keep(&bay.Link, bay, len(bay.Parked) < bayCapacity)
	q.setFloor(bay, lowest(bay.Floor, parked.Needs))
}

// leaveBay may leave the floor too low, until a pass looks at the bay in vain.
func (q *Queue) leaveBay(k *cluster.Class) {
	bay := k.Queue.Bay
	i := slices.IndexFunc(bay.Parked, func(b cluster.ParkedClass) bool { return b.Class == k })
	bay.Parked, k.Queue.Bay = slices.Delete(bay.Parked, i, i+1), nil
	k.Client.Parking.WithRoom.Keep(&bay.Link, bay, len(bay.Parked) > 0)
	if len(bay.Parked) == 0 {
		q.OfferLine.bays.Remove(&bay.Watch)
	}
}

func (q *Queue) measureFloor(bay *cluster.Bay) {
	floor := bay.Parked[0].Needs
	for i := range bay.Parked {
		floor = lowest(floor, bay.Parked[i].Needs)
	}
	q.setFloor(bay, floor)
}

func (q *Queue) setFloor(bay *cluster.Bay, floor cluster.ParkedNeeds) {
	if floor != bay.Floor {
		q.OfferLine.bays.Remove(&bay.Watch)
		bay.Floor = floor
		q.OfferLine.bays.Add(&bay.Watch, bay, bay.Floor[:])
	}
}

func lowest(a, b cluster.ParkedNeeds) cluster.ParkedNeeds {
	for i := range a {
		a[i] = min(a[i], b[i])
	}
	return a
}

// rouseBays puts in line the clients that have a class in a bay that may fit a grown agent.
func (q *Queue) rouseBays() {
	line := &q.OfferLine
	bays := line.bays.Within(line.grown.peak)
	for _, bay := range bays {
		q.rouse(bay)
	}
	// Bays are roused anew in each pass. If too little has grown to pay for
	// that, their classes do better in line, where a pass can leave them.
	if len(bays) > baysPerAgent*len(line.grown.agents) {
		for c := range line.roused.All() {
			q.lineUpRoused(c)
		}
	}
}

func (q *Queue) rouse(bay *cluster.Bay) {
	c, awake := bay.Client, false
	parking := &c.Parking
	for i := range bay.Parked {
		b := &bay.Parked[i]
		if b.Awake = q.OfferLine.grown.mayTake(b.Needs[:], b.GPU); !b.Awake {
			continue
		}
		if b.Simple {
			b.Coverage = c.Later.Quota.Coverage(b.Needs[:], b.Needs[:])
		} else {
			b.Coverage = q.fit.Coverage(b.Class.First())
		}
		parking.Coverage, awake = max(parking.Coverage, b.Coverage), true
	}
	if !awake {
		q.measureFloor(bay)
		return
	}
	parking.Roused = append(parking.Roused, bay)
	q.OfferLine.roused.Keep(&parking.RousedLink, c, true)
	q.rank(c, cluster.ForOffers)
}

// lineUpRoused puts in line, in place of a roused client, those of its classes that may still fit.
func (q *Queue) lineUpRoused(c *cluster.Client) {
	for _, bay := range c.Parking.Roused {
		for _, b := range slices.Backward(bay.Parked) { // lining up moves only those that follow
			if q.hasChance(&b) && (!constrained(b.Class.Shape) || q.fit.AnyFor(b.Class.Shape)) {
				b.Class.Shape.Queue.Quiet = true
				q.wake(b.Class, b.Coverage)
			}
		}
	}
	q.dismiss(c)
}

func (q *Queue) hasChance(b *cluster.ParkedClass) bool {
	return b.Awake && (q.OfferLine.grown.mayTake(b.Needs[:], b.GPU) || q.Index.HasGrown())
}

// dismiss has a client no longer stand in line for its bays.
func (q *Queue) dismiss(c *cluster.Client) {
	parking := &c.Parking
	parking.Roused, parking.Coverage = cluster.Wiped(parking.Roused), 0
	q.OfferLine.roused.Remove(&parking.RousedLink)
	q.rank(c, cluster.ForOffers)
}

// dismissHopeless dismisses roused clients until it meets one that has a chance, and reports whether none is left.
func (q *Queue) dismissHopeless() bool {
	for c := range q.OfferLine.roused.All() {
		for _, bay := range c.Parking.Roused {
			if slices.ContainsFunc(bay.Parked, func(b cluster.ParkedClass) bool { return q.hasChance(&b) }) {
				return false
			}
		}
		q.dismiss(c)
	}
	return true
}
