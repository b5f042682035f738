using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Reads a source's elements on the calling thread, outside the engine.</summary>
internal static class LoneScan
{
    private static readonly MethodInfo CellMethod = typeof(LoneScan).GetMethod(nameof(Cell), TypeFacts.DeclaredStatic)!;
    private static readonly MethodInfo DecodeMethod = typeof(LoneScan).GetMethod(nameof(Decode), TypeFacts.DeclaredStatic)!;

    /// <summary>A sequence for each file, which reads when it is enumerated.</summary>
    public static IEnumerable<T>[] Partitions<T>(DataSource source, VertexContext context)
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
        return [.. source.List(request, context).Select(Read)];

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
