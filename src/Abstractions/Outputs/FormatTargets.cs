namespace DryadNet.Outputs;

internal sealed record CsvTarget(string Uri, CsvOptions Options, WriteOptions Write) : OutputTarget;
