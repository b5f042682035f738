namespace DryadNet.Outputs;

internal sealed record CsvTarget(string Uri, CsvOptions Options, WriteOptions Write) : OutputTarget;

internal sealed record ParquetTarget(string Uri, WriteOptions Write) : OutputTarget;
