#include "http_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace reel::testing {

Reply http_reply(const std::string& status, const std::string& body, const std::string& headers) {
  return {.bytes = "HTTP/1.1 " + status + "\r\nConnection: close\r\n" + headers +
                   "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body};
}

HttpServer::HttpServer(std::map<std::string, Reply> replies)
    : replies_(std::move(replies)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  setenv("no_proxy", "*", 1);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (listener_ < 0 || bind(listener_, generic, size) != 0 || listen(listener_, 1) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot listen on 127.0.0.1");
  }
  url_ = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = accept(listener_, nullptr, nullptr)) >= 0; close(connection)) {
      answer(connection);
    }
  });
}

HttpServer::~HttpServer() {
  shutdown(listener_, SHUT_RDWR);  // Makes `accept` fail.
  thread_.join();
  close(listener_);
}

std::vector<std::string> HttpServer::requests() const {
  const std::scoped_lock lock{mutex_};
  return requests_;
}

void HttpServer::answer(int connection) {
  std::string request;
  char byte = 0;
  while (!request.ends_with("\r\n\r\n") && read(connection, &byte, 1) == 1) request += byte;
  const std::size_t start = request.find(' ') + 1;
  const std::string path = request.substr(start, request.find(' ', start) - start);
  {
    const std::scoped_lock lock{mutex_};
    requests_.push_back(path);
  }
  const Reply reply = replies_.contains(path) ? replies_.at(path) : http_reply("404 Not Found", "");
  send(connection, reply.bytes.data(), reply.bytes.size(), MSG_NOSIGNAL);
  while (reply.stalls && read(connection, &byte, 1) == 1) {
  }
}

}  // namespace reel::testing
