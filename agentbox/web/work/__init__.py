"""One Work's page: its header, its four tabs, and the parts that they load later."""
