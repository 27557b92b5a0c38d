// Package allocatortest runs frameworks against a real allocator, with a pretend
// master, pretend agents and a pretend clock.
//
// A test makes a [Cluster], adds its [Framework] and lets hours pass with no
// wait. Tasks do the [Work] that the test gives them: they finish, fail,
// save on notice or ignore it. Meanwhile the test can lose an agent, restart the
// master, bring a rival that reclaims, and have messages delayed or dropped.
// Nothing runs in the background, and the same test with the same seed runs the
// same way.
//
// The cluster checks the books as it goes. It fails the test unless every launched
// task ends once, the allocator and the agents agree on what runs, and no agent's
// resources, ports or devices are given out twice. It logs every event and fault,
// so a failed test shows what led up to it.
package allocatortest
