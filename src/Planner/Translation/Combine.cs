using DryadNet.Jobs;

namespace DryadNet.Planner.Translation;

/// <summary>The ways in which two relations become one. The first is changed in place.</summary>
internal static class Combine
{
    /// <summary>Gives every row the columns of a relation of one row, under the names that the result gives.</summary>
    public static Renaming Attach(Relation rows, Relation side)
    {
        var names = new Renaming();
        rows.Add(new AttachNode(rows.Node, side.Node, names.Bindings));
        return names;
    }

    /// <summary>Gives every row the state of an aggregation over all of another relation.</summary>
    public static Expression Attach(Relation rows, Relation side, Aggregation aggregation) =>
        Attach(rows, Reduce(side, aggregation)).Of(aggregation.State);

    /// <summary>Reduces all rows to one.</summary>
    public static Relation Reduce(Relation rows, Aggregation aggregation)
    {
        if (aggregation.IsCommutative)
        {
            rows.Order = new RowOrder(rows.Order.Promise);
        }

        if (aggregation.DecidedAfter is int enough)
        {
            rows.Add(new PrefixNode(rows.Node, enough));
        }

        rows.Add(new AggregateNode(rows.Node, [], [aggregation with { Origin = rows.Origin }]));
        return rows;
    }

    /// <summary>Joins, and returns the new names of the right side's columns. Those of the left side keep theirs.</summary>
    public static Renaming Join(
        Relation left,
        IReadOnlyList<KeyColumn> leftKeys,
        Relation right,
        IReadOnlyList<KeyColumn> rightKeys,
        bool isOuter
    )
    {
        var names = new Renaming();
        for (int i = 0; i < leftKeys.Count && !isOuter; i++)
        {
            // One name for both keys lets whatever follows see how the rows are partitioned, whichever it names.
            if (leftKeys[i].EqualMeansIdentical)
            {
                names.Alias(rightKeys[i].Column, leftKeys[i].Column);
            }
        }

        foreach (KnownKey known in right.Known.Where(known => !isOuter && rightKeys.Any(key => key.Column == known.Column)))
        {
            List<Column> columns = known.Value.FreeColumns();
            left.Remember(
                new KnownKey(
                    known.Value.Replace(node => node is Column column && columns.Contains(column) ? names.Of(column) : null),
                    names.Of(known.Column)
                )
            );
        }

        JoinKind kind = isOuter ? JoinKind.Left : JoinKind.Inner;
        left.Add(new JoinNode(new JoinSide(left.Node, leftKeys, null), new JoinSide(right.Node, rightKeys, names.Bindings), kind));
        return names;
    }

    /// <summary>Joins a side whose rows the result lists, so that a row's partners come in their order.</summary>
    public static Renaming Pair(
        Relation left,
        IReadOnlyList<KeyColumn> leftKeys,
        Relation right,
        IReadOnlyList<KeyColumn> rightKeys,
        bool isOuter
    )
    {
        bool ordersPartners = left.Order.IsKept && right.Order.Promise > OrderPromise.None && !right.IsUniqueIn(rightKeys);
        IReadOnlyList<Column> positions = ordersPartners ? right.Place() : [];
        Renaming names = Join(left, leftKeys, right, rightKeys, isOuter);
        left.Order = left.Order.Then(positions.Select(names.Of));
        return names;
    }

    /// <summary>Gives every row the group of the inner rows with its key, which is empty if there are none.</summary>
    public static GroupShape Lookup(Relation rows, IReadOnlyList<KeyColumn> keys, Relation inner, IReadOnlyList<KeyColumn> innerKeys)
    {
        var group = new GroupShape(inner, innerKeys, null);
        return group.Rebase(Join(rows, keys, inner, innerKeys, isOuter: true).Of);
    }

    /// <summary>Gives every row all rows of another relation, as one group.</summary>
    public static GroupShape Broadcast(Relation rows, Relation side)
    {
        var group = new GroupShape(side, [], null);
        return group.Rebase(Attach(rows, side).Of);
    }

    public static Relation Concat(Relation first, Relation second)
    {
        Relation[] parts = [first, second];
        Type type = first.Shape.Type;
        List<Column>[] sources =
        [
            [],
            [],
        ];
        Expression shape = KeyBinder.Align(parts, [first.Shape, second.Shape.As(type)], sources, isKey: false, _ => true);

        // A column that one side uses twice may stand against two different ones of the other.
        Column[] columns = [.. sources[0].Select(column => Expression.Parameter(column.Type, column.Name))];
        int next = 0;
        RowOrder order = OrderOfParts(parts, sources);
        return new Relation(
            new ConcatNode([first.Node, second.Node], [.. columns, .. order.Positions], sources) { Origin = first.Origin },
            shape.Replace(node => node is Column ? columns[next++] : null)
        )
        {
            Origin = first.Origin,
            Order = order,
            MayStop = first.MayStop,
        };
    }

    /// <summary>
    /// If the order of a part is pending, rows are placed by the number of their part and then by its positions. Those columns are added
    /// to <paramref name="sources"/>. A chain of Concats goes on counting, so that it can be flattened.
    /// </summary>
    private static RowOrder OrderOfParts(Relation[] parts, List<Column>[] sources)
    {
        RowOrder order = new RowOrder(parts.Max(part => part.Order.Promise)).Unscrambled();
        if (!parts.Any(part => part.Order.IsPending))
        {
            return order;
        }

        Displacement cause = parts.Select(part => part.Order.Displacement).Append(Displacement.Pairing).Max();
        List<Column>[] positions = [.. parts.Select(part => part.Place().ToList())];
        int before = parts[0].Order.Parts;
        Column Constant(int part, long value) => parts[part].ColumnOf(StageValue.OfPart(value), name: "part");
        if (before == 0)
        {
            positions[0].Insert(0, Constant(0, before++));
        }

        positions[1].Insert(0, Constant(1, before));
        int width = positions.Max(list => list.Count);
        for (int i = 0; i < parts.Length; i++)
        {
            // Repeating a position breaks no tie.
            sources[i].AddRange([.. positions[i], .. Enumerable.Repeat(positions[i][0], width - positions[i].Count)]);
        }

        return order with
        {
            Positions = [.. Enumerable.Range(0, width).Select(_ => Expression.Parameter(typeof(long), "position"))],
            Displacement = cause,
            Parts = before + 1,
        };
    }
}
