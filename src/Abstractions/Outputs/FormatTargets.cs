using System.Text.Json;

namespace DryadNet.Outputs;

internal sealed record CsvTarget(string Uri, CsvOptions Options, WriteOptions Write) : OutputTarget;

internal sealed record ParquetTarget(string Uri, WriteOptions Write) : OutputTarget;

internal sealed record JsonLinesTarget(string Uri, JsonSerializerOptions? Options, WriteOptions Write) : OutputTarget;

internal sealed record SqlTarget(SqlTable Table) : OutputTarget;
