using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Abstractions;

namespace DryadNet;

/// <summary>
/// Gives lambdas the services of <c>AddDryadNetWorkerServices</c>. Inject it, and let the lambda capture it. Each process that runs the
/// lambda, this one included, builds a container of its own once, and disposes it with the context.
/// </summary>
public sealed class WorkerServices
{
    private readonly WorkerLocal<ServiceProvider> _container;

    internal WorkerServices(Action<IServiceCollection>[] registrations, ILoggerFactory? loggers) =>
        _container = new WorkerLocal<ServiceProvider>(() => Build(registrations, loggers));

    /// <summary>The service of this process. All threads share a singleton, so it must be safe to use from several at once.</summary>
    /// <exception cref="DryadException">No such service is registered for workers.</exception>
    public T Get<T>()
        where T : notnull =>
        _container.Value.GetService(typeof(T)) is T service
            ? service
            : throw new DryadException(
                $"A lambda asked for the service {typeof(T)}, which is not registered for workers. Register it in AddDryadNetWorkerServices: "
                    + "the host's own services cannot travel to a cluster, so lambdas do not see them."
            );

    private static ServiceProvider Build(Action<IServiceCollection>[] registrations, ILoggerFactory? loggers)
    {
        IServiceCollection services = new ServiceCollection()
            .AddSingleton(loggers ?? NullLoggerFactory.Instance)
            .AddSingleton(typeof(ILogger<>), typeof(Logger<>));
        Array.ForEach(registrations, register => register(services));
        return services.BuildServiceProvider(validateScopes: true);
    }
}

internal sealed record WorkerRegistration(Action<IServiceCollection> Register);
