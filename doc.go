// Package tender is the root of a library for two-level scheduling in the manner
// of Mesos. It has no code of its own.
//
// A master embeds package allocator, directly or through allocator/loop, and
// describes its cluster with packages resources, roles and allocator/placement.
// Packages resources, roles and sorter are also useful alone.
package tender
