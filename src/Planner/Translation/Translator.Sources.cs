using DryadNet.Operators;
using DryadNet.Storage;
using DryadNet.Storage.Untyped;

namespace DryadNet.Planner.Translation;

internal sealed partial class Translator
{
    /// <summary>A table's groups were collected, so they are plain values now.</summary>
    private static Relation Open(MaterializedTable table)
    {
        Relation rows = table.Open().Fork(table.ToString());
        rows.Shape = rows.Bind(rows.Shape);
        return rows;
    }

    /// <summary>Whether its elements exist already, as those of an iterator do not.</summary>
    private static bool IsStored(object items) =>
        items is System.Collections.ICollection || TypeShape.Of(items.GetType()) is CollectionShape;

    private Relation Root(QueryRoot root)
    {
        if (root.Owner != owner)
        {
            throw new DryadPlanException($"The query reads {root} of another DryadContext. Make all parts of a query with one context.");
        }

        return root.Source switch
        {
            CollectionSource collection => Collection(collection.Items, root.ElementType, collection.Partitions, isHeld: true),
            MaterializedTable table => Once(new TreeKey(table), () => Open(table)),
            DataSource source => Once(new TreeKey(source), () => Scan(source)),
            RowSource untyped => Once(new TreeKey(untyped), () => Scan(untyped.With(survey(untyped)))),

            // A table of the debug context, whose plan is only checked.
            var table => Collection((System.Collections.IEnumerable)table, root.ElementType, null),
        };
    }

    private Relation Once(TreeKey source, Func<Relation> open) =>
        _alike.TryGetValue(source, out Relation? known) ? known : _alike[source] = open();

    private Relation Collection(System.Collections.IEnumerable items, Type element, int? partitions, bool isHeld = false) =>
        Once(
            new TreeKey(Expression.Constant(items), element, partitions),
            () =>
            {
                Column item = Expression.Parameter(element, "item");
                bool mayBeEndless = RowCounts.Of(items, element) == RowCounts.Unknown;
                Code.Collections.AddRange(isHeld && IsStored(items) ? [(items, element)] : []);
                return new Relation(new UploadNode(items, partitions, item) { Origin = "From", MayBeEndless = mayBeEndless }, item);
            }
        );

    /// <summary>A relation of one element.</summary>
    private Relation One(Expression value, string origin)
    {
        var array = Array.CreateInstance(value.Type, 1);
        array.SetValue(CapturedValue.Evaluate(value), 0);
        return Collection(array, value.Type, 1).Fork(origin);
    }

    private Relation Scan(DataSource source)
    {
        SourceSchema schema = source.ElementSchema();
        Column[] fields = [.. schema.Shape.Parameters.Select(field => Expression.Parameter(field.Type, field.Name))];
        var rows = new Relation(new ScanNode(source, fields) { Origin = source.ToString() }, schema.Shape.Body)
        {
            Origin = source.ToString(),
            Order = source.HasOrder ? RowOrder.Linq : new RowOrder(OrderPromise.Scrambled),
        };
        var shape = (LambdaExpression)Code.Note(_captures.Visit(schema.Shape), $"{source}");
        rows.Shape = rows.Bind(Inliner.Apply(shape, usesIntrinsics, fields));
        if (schema.Layout is { } layout)
        {
            TableLayouts.Assume(rows, layout);
        }

        return rows;
    }
}
