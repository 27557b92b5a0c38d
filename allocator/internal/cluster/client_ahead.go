package cluster

// readClients reads what making an offer to each of some clients will, to bring it
// into the cache. Each loop follows the pointers that the one before has read.
func readClients(clients []*Client) (sum int) {
	for _, c := range clients {
		sum += len(c.Role) + c.Offers.Len() + len(c.Minimums) + int(c.LastOffer)
		if c.Constraint.IsZero() {
			sum++
		}
	}
	for _, c := range clients {
		f, own := c.Framework, c.Now.Quota
		sum += f.OfferCount + f.Spec.MaxOffers + len(own.Held) + len(own.Reserved)
		sum += cap(f.Spec.Tolerations) // it lies in the next cache line, unlike the length
		if c.Offers.Last() != nil {
			sum++
		}
	}
	for _, c := range clients {
		role := c.Now.Quota.Parent
		sum += len(role.Held) + len(role.Reserved)
	}
	return sum
}
