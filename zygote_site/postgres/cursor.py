"""A cursor that lets go of the interpreter once for a query, where psycopg's does so at every step of one.

With a runner at work in the same process, each letting go hands the interpreter to another thread and back, which
costs more than a short query. This leans on psycopg's private names, so check it when its version changes.
"""

import threading
from typing import Any

from django.db.backends.postgresql import base
from psycopg import OperationalError
from psycopg.adapt import Transformer
from psycopg.pq import TransactionStatus


class BlockingCursor(base.Cursor):
    def execute(self: Any, query: Any, params: Any = None, **options: Any) -> Any:
        connection = self.connection
        # Ctrl-C cannot end a blocking call, and only the main thread hears it.
        if options or self.closed or threading.current_thread() is threading.main_thread():
            return super().execute(query, params, **options)  # type: ignore[misc]
        self._reset()
        self._tx = Transformer(self)
        self._query = self._convert_query(query, params)
        sql = self._query.query
        with connection.lock:
            if not connection.autocommit and connection.pgconn.transaction_status == TransactionStatus.IDLE:
                sql = b"%b; %b" % (connection._get_tx_start_command(), sql)
            results = [connection.pgconn.exec_(sql)]
        if connection.closed:  # the result alone would pass for a fault of the query
            raise OperationalError(results[0].get_error_message())
        self._check_results(results)
        self._set_results(results)
        return self
