namespace DryadNet.Planner.Logical;

/// <summary>Turns key expressions into columns: one for each member where the key's equality or order is that of its members.</summary>
internal static class KeyBinder
{
    /// <summary>The key's columns, and the shape that makes the key from them.</summary>
    public static (KeyColumn[] Columns, Expression Shape) Equality(Relation rows, Expression key, CapturedValue? comparer)
    {
        (KeyColumn[][] columns, Expression shape) = Equality([rows], [key], comparer);
        return (columns[0], shape);
    }

    /// <summary>Columns that match one for one in several relations, and the shape of the first one's key.</summary>
    public static (KeyColumn[][] Columns, Expression Shape) Equality(Relation[] relations, Expression[] keys, CapturedValue? comparer)
    {
        if (comparer is null && keys.All(key => Unboxed(key) is { } value && value.Type == Unboxed(keys[0])!.Type))
        {
            (KeyColumn[][] plain, Expression unboxed) = Equality(relations, [.. keys.Select(key => Unboxed(key)!)], null);
            return (plain, unboxed.As(keys[0].Type));
        }

        if (KeyTraits.Refusal(keys[0].Type, comparer?.Value) is { } refusal)
        {
            throw new DryadPlanException($"{relations[0].Origin} cannot use its key: {refusal}");
        }

        comparer = KeyTraits.IsDefault(keys[0].Type, comparer?.Value) ? null : comparer;
        List<Column>[] columns = [.. relations.Select(_ => new List<Column>())];
        Expression shape = Align(
            relations,
            keys,
            columns,
            isKey: true,
            type => comparer is null && (type == typeof(string) || KeyTraits.HasMemberwiseEquality(type))
        );
        return ([.. columns.Select(list => list.Select(column => new KeyColumn(column, comparer)).ToArray())], shape);
    }

    /// <summary>Takes values of one type apart as far as they are built alike, and returns the first one's shape over its columns.</summary>
    public static Expression Align(Relation[] relations, Expression[] values, List<Column>[] columns, bool isKey, Func<Type, bool> mayOpen)
    {
        if (
            mayOpen(values[0].Type)
            && Shapes.Parts(values[0]) is { } parts
            && !Shapes.Overwrites(values[0])
            && values.All(value => Shapes.BuildAlike(values[0], value))
        )
        {
            IReadOnlyList<Expression>[] all = [.. values.Select(value => Shapes.Parts(value)!)];
            return Shapes.WithParts(
                values[0],
                [.. parts.Select((_, i) => Align(relations, [.. all.Select(own => own[i])], columns, isKey, mayOpen))]
            );
        }

        if (mayOpen(typeof(string)) && RowIntrinsics.CellsToAlign(values, isKey) is { } rows)
        {
            return RowIntrinsics.WithCells(
                values[0],
                [.. rows[0].Select((_, i) => Align(relations, [.. rows.Select(own => own[i])], columns, isKey, mayOpen))]
            );
        }

        bool isText = mayOpen(values[0].Type) && values.All(value => TextIntrinsics.IsDecode(value, out _));
        for (int i = 0; i < values.Length; i++)
        {
            columns[i]
                .Add(relations[i].ColumnOf(isText && TextIntrinsics.IsDecode(values[i], out Expression? text) ? text : values[i], isKey));
        }

        return isText ? TextIntrinsics.Decode(columns[0][^1], values.Any(TextIntrinsics.IsSlice)) : columns[0][^1];
    }

    public static IEnumerable<SortKey> Order(Relation rows, Expression key, CapturedValue? comparer, bool descending)
    {
        if (
            comparer is not null
            && comparer.Value == typeof(Comparer<>).MakeGenericType(key.Type).GetProperty(nameof(Comparer<>.Default))!.GetValue(null)
        )
        {
            comparer = null;
        }

        if (
            comparer is null
            && key.Type.FullName!.StartsWith("System.ValueTuple`", StringComparison.Ordinal)
            && key is NewExpression { Arguments.Count: > 0 }
        )
        {
            return [.. Shapes.Parts(key)!.SelectMany(part => Order(rows, part, null, descending))];
        }

        // Boxed strings are compared in the culture that the process had when it first compared objects.
        if (comparer is null && Unboxed(key) is { Type.IsValueType: true } value)
        {
            return Order(rows, value, null, descending);
        }

        return StringComparer.Ordinal.Equals(comparer?.Value) && TextIntrinsics.IsDecode(key, out Expression? text)
            ? [new SortKey(rows.ColumnOf(text, isKey: true), null, descending)]
            : [new SortKey(rows.ColumnOf(key, isKey: true), comparer, descending)];
    }

    /// <summary>The plain value in a key that is typed as <c>object</c>, which is equal and ordered as the value is.</summary>
    private static Expression? Unboxed(Expression key) =>
        key is UnaryExpression { NodeType: ExpressionType.Convert, Method: null, Operand: var value }
        && key.Type == typeof(object)
        && Effects.IsBuiltIn(value.Type)
            ? value
            : null;
}
