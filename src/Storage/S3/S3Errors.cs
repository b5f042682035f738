using System.Net;
using System.Net.Sockets;
using Amazon.Runtime;
using Amazon.Runtime.Internal;
using Amazon.S3;

namespace DryadNet.Storage;

/// <summary>What the SDK's exceptions mean, and how they are told to the user.</summary>
internal static class S3Errors
{
    /// <summary>Whether the server answered <see cref="S3Path.Call"/> with this status.</summary>
    public static bool Answered(IOException failure, HttpStatusCode status) =>
        failure.InnerException is AmazonS3Exception answer && answer.StatusCode == status;

    /// <summary>Whether a condition did not hold: the object differs, or is gone.</summary>
    public static bool Refused(IOException failure) =>
        Answered(failure, HttpStatusCode.PreconditionFailed) || failure.InnerException is AmazonS3Exception { ErrorCode: "NoSuchKey" };

    public static bool IsFailure(Exception error) => error is AmazonServiceException or AmazonClientException || IsBroken(error);

    /// <summary>Whether the server asks to be tried again later. A conflict is another request for the same key, still under way.</summary>
    public static bool IsBusy(Exception error) =>
        error is DeleteObjectsException partial
            ? partial.Response.DeleteErrors.TrueForAll(key => key.Code is "SlowDown" or "InternalError" or "ServiceUnavailable")
            : error is AmazonS3Exception answer
                && (
                    (int)answer.StatusCode is 408 or 409 or 429 or 500 or 502 or 503 or 504
                    || answer.ErrorCode is "InternalError" or "SlowDown"
                );

    /// <summary>Whether no answer came.</summary>
    public static bool IsBroken(Exception error) =>
        error is HttpRequestException or IOException or SocketException or TimeoutException or OperationCanceledException;

    /// <summary>The bucket's region, if the request was turned away for naming another.</summary>
    public static string? RightRegion(Exception error) =>
        error is AmazonS3Exception { StatusCode: HttpStatusCode.MovedPermanently or HttpStatusCode.BadRequest }
        && error.InnerException is HttpErrorResponseException { Response: var response }
        && response.GetHeaderValue("x-amz-bucket-region") is { Length: > 0 } region
        && region.All(c => char.IsAsciiLetterOrDigit(c) || c == '-')
            ? region
            : null;

    /// <summary>What another attempt cannot cure does not keep the SDK's exception, since that would have it retried.</summary>
    public static Exception Explain(Exception error, S3Connection connection)
    {
        string bucket = connection.Bucket;
        if (error is DeleteObjectsException { Response.DeleteErrors: [var first, ..] })
        {
            return new IOException($"S3 could not delete '{first.Key}' in the bucket '{bucket}': {first.Code}. {first.Message}", error);
        }

        if (error is not AmazonS3Exception { StatusCode: not 0 } answer)
        {
            return new IOException(
                IsBroken(error)
                    ? $"S3 could not be reached for the bucket '{bucket}'; check the endpoint and the region: {error.Message}"
                    : $"S3 could not be asked about the bucket '{bucket}'; check the credentials in the AWS configuration: {error.Message}",
                error
            );
        }

        string told = $"S3 answered {(int)answer.StatusCode} {answer.ErrorCode} for the bucket '{bucket}'";
        return answer switch
        {
            { ErrorCode: "NoSuchBucket" } => new DryadException($"{told}. Check its name and the endpoint, or create it."),

            // The server's own words are left out, since some quote the access key.
            { StatusCode: HttpStatusCode.Forbidden or HttpStatusCode.Unauthorized } => new UnauthorizedAccessException(
                connection.Options.Anonymous ? $"{told}, which is not public. Remove S3Options.Anonymous, and give credentials."
                : connection.LacksCredentials
                    ? $"{told}. No AWS credentials were found, so the request was anonymous. "
                        + "Give them in DryadOptions.S3, or in the AWS configuration of every process that takes part."
                : $"{told}. Check the credentials and what they are allowed to do. For a public bucket, set S3Options.Anonymous."
            ),
            _ => new IOException($"{told}: {error.Message}", error),
        };
    }
}
