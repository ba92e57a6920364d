import type { ReactNode } from "react";

export interface Column<T> {
  title: string;
  width?: number | string;
  numeric?: boolean;
  cell: (row: T) => ReactNode;
}

interface Props<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  rowKey: (row: T) => string;
  /** The key of the row whose details are open. */
  selected?: string;
}

export function Table<T>({ label, columns, rows, rowKey, selected }: Props<T>) {
  const align = (column: Column<T>) => (column.numeric ? "numeric" : undefined);
  return (
    <table className="table" aria-label={label}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column.title} scope="col" className={align(column)} style={{ width: column.width }}>
              {column.title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={rowKey(row)} aria-current={rowKey(row) === selected || undefined}>
            {columns.map((column) => (
              <td key={column.title} className={align(column)}>
                {column.cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
