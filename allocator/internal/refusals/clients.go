package refusals

// Clients is a set of clients that may hold others than were put in it: each client
// has one of its bits. The zero value is empty.
type Clients uint64

// MayHave reports false only if the client is not in the set.
func (s Clients) MayHave(c Clients) bool { return s&c != 0 }

// Alone returns the set of just this client, once it has had a filter.
func (c *Client[A]) Alone() Clients { return c.alone }
