using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;
using DryadNet.Storage;
using DryadNet.Vertex;

namespace DryadNet.Debugging;

/// <summary>The partitions of a query's root, as sequences that read when they are enumerated.</summary>
internal static class DebugSources
{
    private static readonly MethodInfo CellMethod = typeof(DebugSources).GetMethod(
        nameof(Cell),
        BindingFlags.Static | BindingFlags.NonPublic
    )!;

    private static readonly MethodInfo DecodeMethod = typeof(DebugSources).GetMethod(nameof(Decode), TypeFacts.DeclaredStatic)!;

    public static IEnumerable<T>[] Open<T>(object source, VertexContext context)
    {
        if (source is CollectionSource { Items: AsyncSequence<T> waiting } asynchronous)
        {
            source = asynchronous with { Items = waiting.Read(context.Cancellation) };
        }

        IEnumerable<T>[] partitions = source switch
        {
            CollectionSource { Partitions: int count and > 1 } collection => Cut(
                ReusedObjects.Guard((IEnumerable<T>)collection.Items),
                count,
                context.Cancellation
            ),
            CollectionSource collection => [ReusedObjects.Guard((IEnumerable<T>)collection.Items)],
            DebugTable<T> table => table.Read(),
            Storage.Untyped.RowSource untyped => Scan<T>(untyped.With(untyped.Survey(context)), context),
            _ => Scan<T>((DataSource)source, context),
        };
        return [.. partitions.DefaultIfEmpty([]).Select(partition => InMemoryOperators.Watch(partition, context.Cancellation))];
    }

    private static IEnumerable<T>[] Cut<T>(IEnumerable<T> items, int count, CancellationToken token)
    {
        var all = new Replay<T>(InMemoryOperators.Watch(items, token));
        return [.. Enumerable.Range(0, count).Select(Piece)];

        // The sequence may be endless, so the first piece reads only far enough to know that an element is its own.
        IEnumerable<T> Piece(int index)
        {
            using (all)
            {
                long i = index == 0 ? 0 : all.ReadAhead(long.MaxValue) * index / count;
                for (; i < all.ReadAhead((i + 1) * count) * (index + 1) / count; i++)
                {
                    yield return all[(int)i];
                }

                (index == count - 1 ? all.Error : null)?.Throw();
            }
        }
    }

    private static IEnumerable<T>[] Scan<T>(DataSource source, VertexContext context)
    {
        LambdaExpression shape = source.ElementSchema().Shape;
        ParameterExpression batch = Expression.Parameter(typeof(SplitReader));
        ParameterExpression row = Expression.Parameter(typeof(int));
        ParameterExpression rows = Expression.Parameter(typeof(Selection));
        IEnumerable<Expression> cells = shape.Parameters.Select(
            (field, i) => Expression.Call(CellMethod.MakeGenericMethod(field.Type), batch, Expression.Constant(i), rows, row)
        );
        Func<SplitReader, Selection, int, T> element = Expression
            .Lambda<Func<SplitReader, Selection, int, T>>(Expression.Invoke(shape, cells), batch, rows, row)
            .Compile();
        Action<SplitReader, int, Selection>[] decoders =
        [
            .. shape.Parameters.Select(field =>
                DecodeMethod.MakeGenericMethod(field.Type).CreateDelegate<Action<SplitReader, int, Selection>>()
            ),
        ];
        var request = new ScanRequest([.. Enumerable.Range(0, shape.Parameters.Count)], []) { WholeFiles = true };
        return [.. source.List(request, context).Select(split => source.HasOrder ? Read(split) : DebugPartitioning.Reorder(Read(split)))];

        IEnumerable<T> Read(Split split)
        {
            using SplitReader reader = source.Open(split, request, context);
            var selection = new Selection();
            while (reader.Read() is > 0 and int count)
            {
                // A bad value ends the selection before its row, so every column is decoded before the first element is made.
                selection.SelectAll(count);
                for (int column = 0; column < decoders.Length; column++)
                {
                    decoders[column](reader, column, selection);
                }

                for (int i = 0; i < selection.Count; i++)
                {
                    yield return element(reader, selection, i);
                }
            }
        }
    }

    private static void Decode<TField>(SplitReader batch, int column, Selection rows) => batch.Vector<TField>(column, rows);

    private static TField Cell<TField>(SplitReader batch, int column, Selection rows, int row) => batch.Vector<TField>(column, rows)[row];
}
