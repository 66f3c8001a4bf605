/** Rows in groups, such as the entries of each order. A row that is put again replaces its earlier self. */
export class Groups<Row> {
  private readonly groups = new Map<string, Map<string | number, Row>>();

  put(group: string, id: string | number, row: Row): void {
    const rows = this.groups.get(group);
    if (rows) rows.set(id, row);
    else this.groups.set(group, new Map<string | number, Row>().set(id, row));
  }

  remove(group: string, id: string | number): void {
    this.groups.get(group)?.delete(id);
  }

  get(group: string, id: string | number): Row | undefined {
    return this.groups.get(group)?.get(id);
  }

  in(group: string): Row[] {
    const rows = this.groups.get(group);
    return rows ? [...rows.values()] : [];
  }

  all(): Row[] {
    const all: Row[] = [];
    for (const rows of this.groups.values()) for (const row of rows.values()) all.push(row);
    return all;
  }
}
