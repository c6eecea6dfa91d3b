"""A reference model of perdure, and a state machine that holds the real system to it.

state, tasks, inbox, documents, model   the rules in plain Python, which import no perdure
puppets, system                         a real client and worker process that take orders
lockstep                                gives both one order, and waits until they agree
test_model                              chooses the orders
"""
