namespace DryadNet.Storage.Parquet;

/// <summary>A file that may be sound uses what the reader lacks. The message continues a sentence that starts with the file's name.</summary>
internal sealed class UnsupportedFeatureException(string message) : Exception(message);
