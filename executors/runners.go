package executors

// start gives an attempt to an idle runner, or else to a new one.
// Runners outlast their task, so that the next need not grow a stack again.
func (w *Worker) start(a *attempt) {
	select {
	case w.runners <- a:
	default:
		go w.runFrom(a)
	}
}

func (w *Worker) runFrom(first *attempt) {
	w.run(first)
	for a := range w.runners {
		w.run(a)
	}
}

// stopRunners ends each runner when its task has ended. No exchange may begin after it.
func (w *Worker) stopRunners() {
	w.exchanges.Wait()
	close(w.runners)
}
