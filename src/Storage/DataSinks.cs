using DryadNet.Outputs;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Turns what the user asked for into the sink that writes it.</summary>
internal static class DataSinks
{
    /// <summary>Called on the client, once for each job. It throws <see cref="DryadPlanException"/> for what cannot be written.</summary>
    public static DataSink For(OutputTarget target, Type elementType) =>
        target switch
        {
            NowhereTarget => new NowhereSink(),
            LinesTarget lines => new LinesSink(lines.Uri, lines.Write),
            RecordsTarget records => new RecordsSink(records.Uri, records.Write, elementType),
            ParquetTarget parquet => new Parquet.ParquetSink(parquet.Uri, parquet.Write, elementType),
            JsonLinesTarget json => new Json.JsonLinesSink(json.Uri, json.Options, json.Write, elementType),
            SqlTarget sql => new Sql.SqlSink(sql.Table, elementType, sql.Upsert),
            OwnTarget own => Generics.New<DataSink>(typeof(OwnSink<,>), [own.Element, own.Part], own.Sink),
            CsvTarget csv => new Csv.CsvSink(csv.Uri, csv.Options, csv.Write, elementType),
            Delta.DeltaWrite delta => delta.Sink(elementType),
            TableTarget table => Generics.New<DataSink>(typeof(TableSink<>), [elementType], table.Uri, table.Write),
            _ => throw new ArgumentException($"There is no sink for {target.GetType().Name}.", nameof(target)),
        };

    /// <summary>What generated code calls for a sink that <see cref="DataSink.PullsPartitions"/>.</summary>
    public static IEnumerable<StagedPart> StageInVertex<T>(DataSink sink, IEnumerable<T> elements, int partition) =>
        [sink.Stage(elements, partition, StageProgram.Current!.Context)];
}
