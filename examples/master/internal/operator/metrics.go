package operator

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
)

func metricsHandler(n *node.Node) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collector{n},
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// collector reads the node's state at each scrape, so no metric outlives its role.
type collector struct{ node *node.Node }

// Describe names nothing in advance, which the registry allows.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	m := metrics(out)
	leading := 0.0
	if _, ok := c.node.Term(); ok {
		leading = 1
	}
	m.gauge("leader", "Whether this node leads.", leading, nil)
	m.gauge("log_index", "The number of the last entry in this node's log.", float64(c.node.LastIndex()), nil)
	err := c.node.Peek(func(s *state.State) {
		m.cluster(s.Allocator().Stats())
		m.counters(s.Counters())
		m.roles(s.Allocator())
	})
	if err != nil {
		m.invalid(err)
	}
}

type metrics chan<- prometheus.Metric

func (m metrics) cluster(s allocator.Stats) {
	m.gauge("epoch", "The epoch of offer IDs, which each new leader raises.", float64(s.Epoch), nil)
	m.gauge("agents", "Agents.", float64(s.Agents), nil)
	m.gauge("frameworks", "Frameworks, connected or not.", float64(s.Frameworks), nil)
	m.gauge("offers", "Offers that wait for an answer.", float64(s.Offers), nil)
	m.gauge("tasks", "Running tasks.", float64(s.Tasks), nil)
	m.quantities("resources", "What the agents have.", s.Total, prometheus.Labels{})
	m.quantities("resources_offered_or_used", "What is offered or used.", s.OfferedOrUsed, prometheus.Labels{})
}

func (m metrics) counters(s state.Counters) {
	m.counter("rounds_total", "Rounds of allocation.", s.Rounds)
	m.counter("offers_made_total", "Offers made.", s.OffersMade)
	m.counter("offers_accepted_total", "Offers accepted.", s.OffersAccepted)
	m.counter("offers_declined_total", "Offers declined.", s.OffersDeclined)
	m.counter("offers_rescinded_total", "Offers rescinded.", s.OffersRescinded)
	m.counter("tasks_launched_total", "Tasks launched.", s.TasksLaunched)
}

func (m metrics) roles(a *allocator.Allocator) {
	for _, path := range a.Roles() {
		info, err := a.Role(path)
		if err != nil {
			m.invalid(err)
			continue
		}
		role := prometheus.Labels{"role": string(path)}
		m.gauge("role_share", "The dominant share of a role's subtree.", info.Share, role)
		m.quantities("role_consumed", "What counts against a role's quota.", info.Consumed, role)
		m.quantities("role_guarantee", "A role's guarantee.", info.Config.Guarantee, role)
	}
}

// quantities sends a gauge for each resource.
func (m metrics) quantities(name, help string, q resources.Quantities, labels prometheus.Labels) {
	for resource, amount := range q.All() {
		labels["resource"] = resource
		m.gauge(name, help, amount.Float64(), labels)
	}
	delete(labels, "resource")
}

func (m metrics) gauge(name, help string, value float64, labels prometheus.Labels) {
	m.send(prometheus.NewDesc("tender_"+name, help, nil, labels), prometheus.GaugeValue, value)
}

func (m metrics) counter(name, help string, value uint64) {
	m.send(prometheus.NewDesc("tender_"+name, help, nil, nil), prometheus.CounterValue, float64(value))
}

func (m metrics) send(desc *prometheus.Desc, kind prometheus.ValueType, value float64) {
	metric, err := prometheus.NewConstMetric(desc, kind, value)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	m <- metric
}

func (m metrics) invalid(err error) {
	m <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
}
