#pragma once

#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace reel::testing {

struct Reply {
  /// All that is sent, headers included.
  std::string bytes{};
  /// Keeps the connection open afterwards, until the client gives up.
  bool stalls = false;
};

/// A reply with these `headers`, each ending in CR LF, and a Content-Length.
Reply http_reply(const std::string& status, const std::string& body, const std::string& headers = "");

/// Serves fixed replies by path, and 404 for the rest, on a free port of 127.0.0.1. It turns off the process's proxies.
class HttpServer {
 public:
  explicit HttpServer(std::map<std::string, Reply> replies);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  [[nodiscard]] const std::string& url() const { return url_; }
  /// The paths asked for so far.
  [[nodiscard]] std::vector<std::string> requests() const;

 private:
  void answer(int connection);

  std::map<std::string, Reply> replies_;
  int listener_;
  std::string url_;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::thread thread_;
};

}  // namespace reel::testing
