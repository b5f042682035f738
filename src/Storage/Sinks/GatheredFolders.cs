using System.Linq.Expressions;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// Keeps PartitionBy from writing a small file for every partition and value. Each partition writes the folders that it has many rows
/// for. It passes the other rows on, and a sort by folder brings them together for a second stage. So a few large values cost no
/// shuffle, and a skewed one is still written by every core.
/// </summary>
internal static class GatheredFolders
{
    /// <summary>The query and the sink to plan in place of these. Rows that a folder may take in any order are not sorted first.</summary>
    public static (IQueryable Rows, DataSink Sink) Of(IQueryable rows, DataSink sink, bool isInAnyOrder) =>
        sink is FileSink { PartitionBy: [_, ..] } folders && Shipping.Refusal(rows.ElementType) is null && !KeepsLayout(rows, folders)
            ? Generics.Call<(IQueryable, DataSink)>(
                typeof(GatheredFolders),
                nameof(Rewrite),
                [rows.ElementType],
                rows,
                folders,
                isInAnyOrder
            )
            : (rows, sink);

    /// <summary>The first stage. A replay gives it a sink that discards what it is given.</summary>
    public static IEnumerable<FolderPiece<T>> WriteLargeFolders<T>(IEnumerable<T> rows, int partition, DataSink sink)
    {
        VertexContext context = StageProgram.Current!.Context;
        var passed = new List<FolderPiece<T>>();
        using PartWriter<T> writer = sink is FileSink folders
            ? folders.OpenLargeFolders(partition, passed, context)
            : sink.Open<T>(partition, context);
        foreach (T row in rows)
        {
            writer.Write([row]);
            if (passed.Count > 0)
            {
                foreach (FolderPiece<T> piece in passed)
                {
                    yield return piece;
                }

                passed.Clear();
            }
        }

        writer.Finish();
        foreach (FolderPiece<T> piece in passed)
        {
            yield return piece;
        }
    }

    /// <summary>A table remembers the partitions that the user gave it, so its rows stay in them.</summary>
    private static bool KeepsLayout(IQueryable rows, FileSink sink) =>
        sink.Extension == TableInfo.Extension
        && rows.Expression is MethodCallExpression call
        && call.Method.Name
            is nameof(DryadQueryable.HashPartition)
                or nameof(DryadQueryable.RangePartition)
                or nameof(DryadQueryable.RangePartitionAt)
                or nameof(DryadQueryable.AssumePartitionedBy);

    private static (IQueryable, DataSink) Rewrite<T>(IQueryable<T> source, FileSink sink, bool isInAnyOrder)
    {
        source = isInAnyOrder ? source.AsUnordered() : source;
        ParameterExpression rows = Expression.Parameter(typeof(IEnumerable<T>), "rows"),
            partition = Expression.Parameter(typeof(int), "partition");
        Func<IEnumerable<T>, int, DataSink, IEnumerable<FolderPiece<T>>> write = WriteLargeFolders;
        Func<IQueryable<T>, Func<IEnumerable<T>, int, IEnumerable<FolderPiece<T>>>, IQueryable<FolderPiece<T>>> apply =
            DryadQueryable.ApplyPerPartition;
        var function = Expression.Lambda<Func<IEnumerable<T>, int, IEnumerable<FolderPiece<T>>>>(
            Expression.Call(write.Method, rows, partition, Expression.Constant(sink, typeof(DataSink))),
            rows,
            partition
        );
        IQueryable<FolderPiece<T>> pieces = source
            .Provider.CreateQuery<FolderPiece<T>>(Expression.Call(apply.Method, source.Expression, function))
            .OrderBy(piece => piece.Folder, StringComparer.Ordinal)
            .ThenBy(piece => piece.Partition)
            .ThenBy(piece => piece.Sequence);
        return (pieces, new GatheringSink<T>(sink));
    }
}

/// <summary>Consecutive rows of one name=value folder: a file that has been staged, or rows that are still to be written.</summary>
/// <param name="Folder">Relative to the output's folder.</param>
/// <param name="Partition">The partition that they came from.</param>
/// <param name="Sequence">Their place among that partition's pieces.</param>
/// <param name="Staged">The file, or null.</param>
/// <param name="Rows">The rows, or none.</param>
internal sealed record FolderPiece<T>(string Folder, int Partition, int Sequence, StagedFiles? Staged, T[] Rows);
